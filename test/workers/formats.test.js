import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newPerson } from '../support/world.js';
import { handoffFiles, newRepository, writeFiles } from './repository.js';

const SHA = 'a'.repeat(40);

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
  const hookOf = (text) => JSON.parse(text).hooks.PreToolUse[0].hooks[0].command;
  const verdicts = (hook) =>
    Promise.all(
      [hook, `PATH=/nowhere; ${hook}`].flatMap((command) =>
        ['api', ''].map(async (CR_PROFILE) => (await person.shell(command, { input, env: { CR_PROFILE } })).code),
      ),
    );
  // A worker is stopped with envhop and without it, and any other agent is spared.
  expect(await verdicts(hookOf(codex))).toEqual([2, 0, 2, 0]);
  await person.envhop(['worker', 'init', '--everyone']);
  expect(hookOf(read()[2])).toBe('envhop guard || exit 2');
  await person.envhop(['worker', 'init']);
  expect(read()).toEqual([agents, claude, codex]);
  writeFiles(person.project, { '.codex/hooks.json': '{', 'AGENTS.md': '' });
  expect((await person.envhop(['worker', 'init'])).stderr).toContain('Nothing was changed');
  expect(read()[0]).toBe('');
});
