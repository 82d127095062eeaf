import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EnvhopError } from '../../src/base/error.ts';
import { parseBrief } from '../../src/workers/formats/brief.ts';
import { checkHandoff } from '../../src/workers/formats/handoff.ts';
import { readMessage } from '../../src/workers/formats/message.ts';
import { covers } from '../../src/workers/formats/paths.ts';
import { parseReadyLine } from '../../src/workers/formats/ready-line.ts';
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
