import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { parseTarget } from '../../src/hops/target.ts';
import { isAllowedByRules, readCommandRules, ruleToOffer, saveCommandRule } from '../../src/policy/command-rules.ts';
import { plainCommands } from '../../src/policy/shell/plain.ts';

const home = mkdtempSync(join(tmpdir(), 'rules-'));
const APP = { agent: 'codex', target: parseTarget('ssh:box>docker:app'), identity: 'first' };

beforeAll(async () => {
  vi.stubEnv('ENVHOP_HOME', home);
  await Promise.all([saveCommandRule(APP, ['npm', 'test']), saveCommandRule(APP, ['make'])]);
});
afterAll(() => rmSync(home, { recursive: true }));

test.for([
  'npm test',
  `npm 'test' -- "a b" '$(x) > y' src/*.js --grep=é`,
  'make && npm test || make clean; make | make\nmake # done',
])('the rules allow %j', (line) => expect(isAllowedByRules(APP, line)).toBe(true));

test.for([
  '',
  '# make',
  'npm',
  'npm testing',
  './make',
  'make; rm x',
  'make\nrm x',
  'make | sh',
  'make &',
  'make |& make',
  'make $(rm x)',
  'make "`rm x`"',
  'make $TARGET',
  'make <(rm x)',
  'make > x',
  'make 2>&1',
  '>x make',
  'make <<EOF\nx\nEOF',
  'PATH=. make',
  '(make)',
  'make() { rm x; }; make',
  'for x in a; do make; done',
  'time make',
  "make *(e:'rm x':)",
  'make\rx',
  "make 'unclosed",
  'make &&',
  'make )',
  `make ${'x'.repeat(20_000)}`,
])('the rules do not allow line %#', (line) => expect(isAllowedByRules(APP, line), line).toBe(false));

test('a rule holds for one agent, in one target, until that is recreated', async () => {
  const others = [{ agent: 'claude' }, { target: parseTarget('ssh:box') }, { identity: 'second' }];
  for (const other of others) expect(isAllowedByRules({ ...APP, ...other }, 'make')).toBe(false);

  const db = { ...APP, target: parseTarget('docker:db') };
  for (const identity of ['first', 'second', 'second']) await saveCommandRule({ ...db, identity }, ['psql']);
  expect(readCommandRules().filter(({ target }) => target === 'docker:db')).toEqual([
    { agent: 'codex', target: 'docker:db', identity: 'second', prefix: ['psql'] },
  ]);
});

test("under a model's setup, only the rules that were made with it hold", async () => {
  const withSetup = { ...APP, setup: '. venv/bin/activate' };
  expect(isAllowedByRules(withSetup, 'make')).toBe(false);
  await saveCommandRule(withSetup, ['pytest']);
  const scopes = [withSetup, APP, { ...APP, setup: 'PATH=.:$PATH' }];
  expect(scopes.map((scope) => isAllowedByRules(scope, 'pytest -x'))).toEqual([true, true, false]);
});

test.for([
  ['cd app && npm ci --silent', ['npm', 'ci'], ['npm', 'ci']],
  ['make all && git add a.txt', ['make'], ['git', 'add', 'a.txt']],
  ['ls src', ['touch'], ['ls', 'src']],
  ['ls src', [], ['ls', 'src']],
  ['make script | sh', [], undefined],
  ['npm ci >log', ['npm', 'ci'], undefined],
])('for %j, with %j proposed, the rule on offer is %j', ([line, proposed, offered]) => {
  expect(ruleToOffer(APP, line, proposed)).toEqual(offered);
});

test('a word in single quotes is one word, whatever it holds', () => {
  const words = fc.array(fc.stringMatching(/^[^']*$/).filter((word) => !/[^\S ]/.test(word)));
  const isKept = (args) =>
    void expect(plainCommands(['make', ...args.map((arg) => `'${arg}'`)].join(' '))).toEqual([['make', ...args]]);
  fc.assert(fc.property(words, isKept), { seed: 1 });
});
