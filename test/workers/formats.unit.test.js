import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EnvhopError } from '../../src/base/error.ts';
import { parseBrief } from '../../src/workers/formats/brief.ts';
import { defaultBranchOf } from '../../src/workers/formats/default-branch.ts';
import { checkHandoff } from '../../src/workers/formats/handoff.ts';
import { readMessage } from '../../src/workers/formats/message.ts';
import { namesEpic } from '../../src/workers/formats/names.ts';
import { covers } from '../../src/workers/formats/paths.ts';
import { closingLine, parseReadyLine } from '../../src/workers/formats/ready-line.ts';
import { parseRules, unknownKeyWarnings } from '../../src/workers/formats/rules.ts';
import { parseWorkersTable } from '../../src/workers/formats/settings.ts';
import { reviewFence } from '../../src/workers/landing/fence.ts';
import { plainUsers, writeFiles } from './repository.js';

const newUser = plainUsers();
const SHA = 'a'.repeat(40);
const SHORT = 'EPIC app-1: branch claude/app-1-x, scope api/ handoff/, grants package.json\n\nWhy.\n';
const LONG = `EPIC app-1: branch claude/app-1-x, scope and grants below.

## Scope

    api/        (the server (all of it))
\thandoff/

Prose, which names web/.

## Grants (this epic only)

    package.json

## Acceptance

    npm test
`;

test.for([
  ['short', SHORT],
  ['long', LONG],
])('a %s brief reads the same with CRLF, a BOM and leading blank lines', ([, text]) => {
  const { home } = newUser();
  for (const variant of [text, `\ufeff\r\n \r\n${text.replaceAll('\n', '\r\n')}`]) {
    writeFiles(home, { brief: variant });
    expect(parseBrief(readMessage(join(home, 'brief')))).toEqual({
      epic: 'app-1',
      branch: 'claude/app-1-x',
      allowed: ['api/', 'handoff/', 'package.json'],
    });
  }
});

test.for([
  ['api/', 'api/a/b', true],
  ['api/', 'api2/a', false],
  ['api', 'api/a', false],
  ['*.md', 'docs/a.md', true],
  ['a.md', 'aXmd', false],
  ['app/[id]/', 'app/[id]/page', true],
  ['v[!0-3]', 'v4', true],
  ['*.md', 'a.md\nb', false],
])('%j covers %j: %s', ([entry, path, verdict]) => expect(covers(entry, path)).toBe(verdict));

const allowedBy = (body) => parseBrief(`EPIC app-1: branch b, scope and grants below (v2).\n\n${body}`).allowed;

test.for([
  ['## Scope\n- api/\n* `my docs/` (all)\n1. Makefile\n## Grants\n- none', ['api/', 'my docs/', 'Makefile']],
  ['## Scope:\nIt may change:\n\n- api/, a.md\n\nBut not:\n- web/', ['api/', 'a.md']],
  ['## Scope\n```\napi/\n```\n## Scope creep\n- web/', ['api/']],
  ['## Scope\n  - api/\n- Do not touch web/\n## Grants\n- No grants this time', ['api/']],
])('the scope of %j is %j', ([body, paths]) => expect(allowedBy(body)).toEqual(paths));

test('a bullet that may say the opposite is not taken for a path', () => {
  expect(() => allowedBy('## Scope\n- api/\n- web/: do not touch')).toThrow('"- web/: do not touch" holds more');
});

test.for(['PROJ-7', '123', 'app-1.2'])('%s is an id', (epic) => {
  const brief = parseBrief(`**EPIC ${epic}: branch b, scope api/,web/ runs/.**`);
  expect(brief).toMatchObject({ epic, allowed: expect.arrayContaining(['api/', 'web/', 'runs/']) });
  expect([`Fix #${epic}.`, `v1.${epic}`, `${epic}0`].map((title) => namesEpic(title, epic))).toEqual([
    true,
    false,
    false,
  ]);
});

const URL = 'https://example.com/a_b/pull/1';

test.for([
  `**EPIC app-1 READY ${SHA} ${URL}**`,
  `\`EPIC app-1 READY ${SHA} ${URL}\`.`,
  `> - __EPIC app-1 READY__ \`${SHA}\` <${URL}>\r`,
  `### EPIC **app-1** READY: ${SHA}\u00a0[#1](${URL})`,
  `EPIC app-1 BLOCKED at first\n\`\`\`\nEPIC app-1 READY ${SHA} ${URL}\n\`\`\``,
])('%j is a READY line', (line) => expect(parseReadyLine(line, 'app-1')).toEqual({ sha: SHA, pullRequest: URL }));

test("a closing line keeps the worker's reason, and a mention is none", () => {
  expect(closingLine('**EPIC app-1 BLOCKED may I run `rm *`?**', 'app-1')).toBe('EPIC app-1 BLOCKED may I run `rm *`?');
  const mentions = `I will say EPIC app-1 READY\nEpic app-1 ready soon\nEPIC app-12 READY ${SHA} pending`;
  expect(closingLine(mentions, 'app-1')).toBeUndefined();
});

test.for([
  ['API/', ['api/']],
  ['api/,web/', ['api/', 'web/']],
  ["'makefile' .GitHub\\", ['Makefile', '.github/']],
  ['*.MD', ['*.md']],
  ['nothing/', []],
])('the fence %j matches no file, and meant %j', ([entry, meant]) => {
  const review = reviewFence([entry, 'api', '*.md'], ['api/a', 'web/b.md', 'Makefile', '.github/ci']);
  expect(review).toEqual({ meant, warnings: [expect.stringContaining(`"${entry}" matches no file`)] });
});

test('control-room.json refuses a near miss of a key, and warns of any other', () => {
  for (const key of ['integrationBranch', 'Integration-Branch ', 'intergration_branch', 'integration_brnach']) {
    expect(() => parseRules(JSON.stringify({ [key]: 'develop' }))).toThrow('Write integration_branch.');
  }
  const text = '{"$schema": "x", "base": "develop"}';
  expect(parseRules(text, 'master').integrationBranch).toBe('master');
  expect(unknownKeyWarnings(text)).toEqual([expect.stringContaining('ignores "base" in')]);
});

test.for([
  ['refs/heads/master \nrefs/remotes/origin/HEAD refs/remotes/origin/dev\nrefs/remotes/origin/main ', 'main'],
  ['refs/heads/main \nrefs/remotes/origin/master ', 'master'],
  ['refs/remotes/origin/HEAD refs/remotes/origin/trunk', 'trunk'],
  ['refs/heads/main/topic \nrefs/heads/master ', 'master'],
  ['', 'main'],
])('with the refs %j the integration branch is %s', ([refs, name]) => expect(defaultBranchOf(refs)).toBe(name));

test.for([
  ['[worker]\nfence = ["a"]', 'Did you mean workers?'],
  ['[workers]\nFence = ["a"]', 'Did you mean fence?'],
  ['fence = ["a"]', 'fence belongs under the line [workers]'],
  ['[workspace]\nverify = "a"', 'verify belongs under the line [workers]'],
  ['[workers]\nfence = "a"', 'workers.fence must be a list'],
  ['[workers]\nverify = ["npm", "test"]', 'workers.verify must be one command'],
  ['[workers]\nverify = " "', 'workers.verify cannot be empty'],
  ['[workers]\ncopy = ["../.env"]', 'workers.copy.0 cannot'],
])('envhop.toml with %j is refused: %s', ([text, message]) => expect(() => parseWorkersTable(text)).toThrow(message));

test('no text makes a parser fail in any way but its own', () => {
  const pieces = fc.oneof(
    fc.constantFrom(...`${SHORT} ${LONG} READY ${SHA} [ ] * \\`.split(/(\s)/)),
    fc.string({ unit: 'binary' }),
  );
  const texts = fc.array(pieces, { maxLength: 30 }).map((list) => list.join(''));
  const property = fc.property(texts, fc.json(), (text, json) => {
    expect(covers(text.replace(/^[./]+/, ''), text.replace(/^[./]+/, ''))).toBe(true);
    expect(parseReadyLine(text, 'app-1')).toHaveProperty('problem');
    expect(checkHandoff(json, { fileName: 'app-1.json', branchPrefix: 'claude/' }).problems).not.toEqual([]);
    try {
      expect(parseBrief(`EPIC app-1: branch b, scope ${text}`).allowed).not.toEqual([]);
    } catch (error) {
      expect(error).toBeInstanceOf(EnvhopError);
    }
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});
