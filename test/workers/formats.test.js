import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EnvhopError } from '../../src/base/error.ts';
import { parseBrief } from '../../src/workers/formats/brief.ts';
import { checkHandoff } from '../../src/workers/formats/handoff.ts';
import { readMessage } from '../../src/workers/formats/message.ts';
import { covers } from '../../src/workers/formats/paths.ts';
import { parseReadyLine } from '../../src/workers/formats/ready-line.ts';
import { newPerson } from '../support/world.js';
import { handoffFiles, newRepository, writeFiles } from './repository.js';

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
  const { home } = newPerson();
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

test('handoff validate gives the path of every problem, and its exit code', async () => {
  const { project, envhop } = newPerson();
  const handoff = {
    branch: 'mine',
    colour: 'red',
    children: [
      { id: 'app-2.1', outcome: 'deferred', note: ' ' },
      { id: 'app-2.2', outcome: 'open', commits: ['abc'] },
    ],
    lane: undefined,
  };
  writeFiles(project, {
    ...handoffFiles('app-1', 'claude/x', SHA),
    ...handoffFiles('app-2', '', SHA, { handoff }),
    bad: '{',
  });
  expect(await envhop(['handoff', 'validate', 'handoff/app-1.json'])).toMatchObject({ code: 0, stdout: '' });
  const { code, stdout } = await envhop(['handoff', 'validate', 'handoff/app-2.json', 'bad', 'missing']);
  const paths = ['branch', 'children[0].note', 'children[1].commits[0]', 'children[1].outcome', 'colour', 'lane'];
  expect([code, ...stdout.match(/^\S+ \S+(?=:)/gm).sort()]).toEqual([
    ...[1, 'bad: $', ...paths.map((path) => `handoff/app-2.json: $.${path}`), 'missing: $'],
  ]);
  expect((await envhop(['handoff', 'validate'])).code).toBe(2);
});

test("init keeps what the project's files hold, is safe to repeat, and wires a guard that works", async () => {
  const person = newPerson();
  const own = {
    model: 'x',
    hooks: { PreToolUse: [{ matcher: 'Edit', hooks: [{ type: 'command', command: 'true' }] }] },
  };
  newRepository(person, { 'AGENTS.md': '\ufeff# Ours\r\n', '.claude/settings.json': own });
  const read = () =>
    ['AGENTS.md', '.claude/settings.json', '.codex/hooks.json'].map((name) =>
      readFileSync(join(person.project, name), 'utf8'),
    );
  expect((await person.envhop(['worker', 'init'])).stdout).toContain('trust the hook');
  const [agents, claude, codex] = read();
  expect(agents).toMatch(/^\ufeff# Ours\r\n\r\n.*EPIC <id> READY/s);
  expect(JSON.parse(claude)).toMatchObject({ model: 'x', hooks: { PreToolUse: [own.hooks.PreToolUse[0], {}] } });
  await person.envhop(['worker', 'init']);
  expect(read()).toEqual([agents, claude, codex]);
  const input = JSON.stringify({ tool_name: 'Bash', tool_input: { command: 'git push -f origin HEAD' } });
  expect((await person.shell(JSON.parse(codex).hooks.PreToolUse[0].hooks[0].command, { input })).code).toBe(2);
  writeFiles(person.project, { '.codex/hooks.json': '{', 'AGENTS.md': '' });
  expect((await person.envhop(['worker', 'init'])).stderr).toContain('Nothing was changed');
  expect(read()[0]).toBe('');
});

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
