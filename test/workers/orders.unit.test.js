import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { seeded } from '../../faults/random.js';
import { checkBrief } from '../../src/workers/brief-check.ts';
import { parseBrief } from '../../src/workers/formats/brief.ts';
import { covers } from '../../src/workers/formats/paths.ts';
import { isBranchName } from '../../src/workers/formats/rules.ts';
import { briefMessage, feedbackMessage } from '../../src/workers/messages.ts';
import { scopeOf, slugOf } from '../../src/workers/new-epic.ts';
import { stoppingAtFailure } from '../../src/workers/prepare/script.ts';
import { rulesFor } from '../../src/workers/runners/claude-rules.ts';
import { chosenFlags } from '../../src/workers/runners/variables.ts';
import { plainUsers, writeFiles } from './repository.js';

const newUser = plainUsers();
afterEach(() => vi.unstubAllEnvs());

test.for([
  [`--allowedTools 'Bash(npm test:*)'`, ['--allowedTools', 'Bash(npm test:*)']],
  [`--allowedTools="Bash(npm test:*)" Edit`, ['--allowedTools=Bash(npm test:*)', 'Edit']],
  ['--allowedTools  Bash(make:*)', ['--allowedTools', 'Bash(make:*)']],
  [
    `-c list=["a","b"] -c name="it's" --settings {"a":"b"}`,
    ['-c', 'list=["a","b"]', '-c', `name="it's"`, '--settings', '{"a":"b"}'],
  ],
  [`-c 'name="a b"' '' 'open`, ['-c', 'name="a b"', '', "'open"]],
])('CR_AGENT_ARGS=%s', ([text, words]) => {
  vi.stubEnv('CR_AGENT_ARGS', text);
  expect(chosenFlags()).toEqual(words);
});

test.for([
  ['npm test', ['Bash(npm test:*)']],
  ['npm test:*', ['Bash(npm test:*)']],
  ['npm run lint && npm test', ['Bash(npm run lint:*)', 'Bash(npm test:*)']],
  ['Bash(make:*)', ['Bash(make:*)']],
  ['WebFetch', ['WebFetch']],
  ['echo $(id)', undefined],
  ['make >out', undefined],
])('--allow %s', ([text, rules]) => expect(rulesFor(text)).toEqual(rules));

test.for([
  'EPCI app-1: branch claude/app-1-x, scope api/ handoff/ runs/, grants none',
  'EPIC app-1 branch claude/app-1-x, scope api/ handoff/ runs/',
  'EPIC app-1: brnach claude/app-1-x, scope api/ handoff/ runs/',
  'EPIC app-1: branch claude/app-1-x scope api/ handoff/ runs/',
  'EPIC app-1: branch claude/app-1-x, scope api/ handoff/',
  'EPIC app-1: branch claude/app-1-x, scope api/ handoff runs',
])('%s is refused', (line) => expect(() => checkBrief(`${line}\n\nWork.`)).toThrow(/brief/));

test('a question may speak of epics and branches, and a scope may cover the reports in any way', () => {
  for (const text of [
    'Epic app-1 is late. Why',
    'EPIC app-1: is the branch claude/app-1-x pushed?',
    'Is api/ in scope',
  ])
    expect(checkBrief(text)).toBeUndefined();
  for (const scope of ['*', 'api/, grants handoff/app-1.json runs/run-app-1-a.json'])
    expect(checkBrief(`EPIC app-1: branch claude/app-1-x, scope ${scope}`)).toMatchObject({ epic: 'app-1' });
});

test('--scope takes paths as a shell user types them', () => {
  const { project } = newUser();
  writeFiles(project, { 'api/main.ts': '', Makefile: '', 'my docs/a': '' });
  const scope = (typed, folder = '') => scopeOf(typed, project, join(project, folder));
  expect(scope(['api', './Makefile', 'new', 'new.md', '*.md'])).toEqual([
    'api/',
    'Makefile',
    'new',
    'new/',
    'new.md',
    '*.md',
  ]);
  expect(scope(['api/,web/', 'a/ b/', `${project}/api`, '.'])).toEqual(['api/', 'web/', 'a/', 'b/', 'api/', '*']);
  expect(scope(['.', 'main.ts', '../my docs'], 'api')).toEqual(['api/', 'api/main.ts', 'my?docs/']);
  expect(() => scope(['../other'])).toThrow('is outside the project');
  expect(() => scope([''])).toThrow('cannot be empty');
});

test('any task and folder give a branch, and a brief whose scope is that folder, with feedback too', () => {
  expect([slugOf('Add POST /login'), slugOf('Réparer le café'), slugOf('修复')]).toEqual([
    'add-post-login',
    'reparer-le-cafe',
    'task',
  ]);
  const random = seeded(18);
  const pieces = [
    'a',
    'B',
    'é',
    ' ',
    ',',
    '`',
    '.',
    '-',
    '(',
    ')',
    '\n',
    ', grants x',
    'none',
    '## Scope',
    'x'.repeat(40),
  ];
  const text = () =>
    Array.from({ length: 1 + Math.floor(random() * 4) }, () => pieces[Math.floor(random() * pieces.length)]).join('');
  const { project } = newUser();
  for (let round = 0; round < 200; round++) {
    const [task, folder] = [text(), `d${text()}`];
    mkdirSync(join(project, folder), { recursive: true });
    const branch = `claude/api-1-${slugOf(task)}`;
    expect(isBranchName(branch), branch).toBe(true);
    const scope = scopeOf([folder], project, project);
    const brief = briefMessage({ epic: 'api-1', branch, base: 'main', scope, task }, { fence: [] });
    for (const message of [brief, feedbackMessage(brief, text())]) {
      const { allowed } = parseBrief(message);
      const isAllowed = (path) => allowed.some((entry) => covers(entry, path));
      expect([isAllowed(`${folder}/file`), isAllowed('x'), allowed.length], message).toEqual([true, false, 3]);
    }
  }
});

test.for([
  ['(exit 3) && echo a\necho b', 3, ''],
  ['! echo a\n# b\n  echo c', 1, 'a\n'],
  ['echo a; false\necho b', 1, 'a\n'],
  [
    '# 😀\ncat <<END; echo b\na\nEND\nfalse ||\n  echo c # d\nif false; then\n  :\nfi\ntrue &\necho \\\n  e',
    0,
    'a\nb\nc\ne\n',
  ],
  ['set +e\n(exit 3)\necho $?', 0, '3\n'],
  ['false; echo one line', 0, 'one line\n'],
])('the script %j of envhop.toml ends with %i', ([script, status, stdout]) => {
  expect(spawnSync('sh', ['-c', stoppingAtFailure(script)], { encoding: 'utf8' })).toMatchObject({ status, stdout });
});
