import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, onHost } from '../support/hosts.js';
import { openTerminal } from '../support/tui.js';
import { ALLOW_ALL } from '../support/world.js';
import { copyIn, newProject } from './agents-support.js';

const FREE = [...ALLOW_ALL, '--permission-mode=manual', '--allowedTools=mcp__envhop,Bash,Write'];

test('the project follows Claude Code and its subagents, through a resume, and waits in plan mode', async () => {
  const world = await newClaudeWorld();
  const project = newProject(world);
  const staying = world.model.turn((agent) => agent.bash('echo $LAB_HOST >stayed'));
  const moving = world.model.turn(async (agent) => {
    await agent.switch('ssh:h2', { bring: true });
    await agent.exec('echo $LAB_HOST >moved');
  });
  let copy;
  const { thread, stderr } = await world.claude([...FREE, '--target', 'ssh:h1', '--bring'], async (agent) => {
    copy = copyIn(agent.told);
    for (const { prompt, finished } of [staying, moving]) await Promise.all([agent.spawn(prompt), finished]);
    await expect.poll(() => [project.read('stayed'), project.read('moved')]).toEqual(['h1\n', 'h2\n']);
    expect(await agent.exec('cat moved; echo fixed >a.txt; echo 1 >.envrc')).toContain('h2');
    project.write('here.txt', 'typed meanwhile');
    await expect.poll(() => agent.read(`${copy}/here.txt`)).toContain('typed meanwhile');
    await agent.write(`${copy}/written`, 'there');
  });
  expect(stderr).toContain('envhop: 1 file came home from ssh:h2');
  expect([project.read('a.txt'), project.read('.envrc')]).toEqual(['fixed\n', undefined]);
  expect(project.read('written')).toBe('there');

  project.write('a.txt', 'between runs\n');
  await onHost('h1', `echo there >${copy}/src/b.txt`);
  await world.claude([...ALLOW_ALL, '--permission-mode=plan', '--resume', thread], async (agent) => {
    expect(await agent.envhop('read_file', { path: 'a.txt' })).toContain('between runs');
    expect(await agent.envhop('env_sync', {})).toContain('in plan mode');
  });
  expect(project.read('src/b.txt')).toBe('two\n');
});

test("Claude Code's screen says what came home, also after an interruption, and asks about a held file", async (context) => {
  needs(context, 'tmux');
  const world = await newClaudeWorld();
  const project = newProject(world, { 'envhop.toml': '[workspace]\ninclude = [".env"]\n' });
  const { sees, press, screen, tmux } = openTerminal(world, [
    'envhop',
    'claude',
    ...FREE,
    '--target',
    'ssh:h1',
    '--bring',
  ]);
  await sees(/includes ignored files: \.env\..*\[y\/N\]/s);
  press('y', 'Enter');
  await sees(/❯.*\n(.*\n)*.*ssh:h1 \//);
  const begin = async (script) => {
    const { prompt } = world.model.turn(script);
    tmux('set-buffer', '--', prompt, ';', 'paste-buffer', '-p');
    await sees(prompt);
    press('Enter');
  };
  await begin((agent) => agent.exec('cat .env | tee x y z .envrc'));
  await sees('Let this change come home from ssh:h1?');
  press('Down');
  await sees('❯ Accept');
  // Claude Code drops a key that comes right after the focus has moved.
  await expect.poll(() => press('Enter') ?? screen(), { interval: 500 }).not.toContain('❯ Accept');
  await sees(/3 files came home from ssh:h1\n.*1 file came home from ssh:h1/);
  expect([project.read('.envrc'), screen().includes('Held:')]).toEqual(['secret\n', false]);

  let isWaiting = false;
  await begin(async (agent) => {
    await agent.exec('echo 1 | tee p q');
    isWaiting = true;
    await new Promise(() => {});
  });
  await expect.poll(() => world.rethrow() ?? isWaiting).toBe(true);
  press('Escape');
  await sees('2 files came home from ssh:h1');
  expect(project.read('q')).toBe('1\n');
});
