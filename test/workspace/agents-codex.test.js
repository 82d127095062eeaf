import { expect, test } from 'vitest';
import { addFile, envhopCall, PLAIN_MODEL } from '../../lab/agent.js';
import { needs, onHost } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';
import { copyIn, newProject } from './agents-support.js';

const WRITING = ['--sandbox', 'workspace-write'];

test('the sandbox lets Codex write in the copy and no wider, and the change is home when exec exits', async () => {
  const world = await newWorld();
  const project = newProject(world);
  const flags = ['--target', 'ssh:h1', '--bring', '-C', 'src', 'exec', ...WRITING];
  const first = await world.codex(flags, async (agent) => {
    expect(agent.told.join()).toContain(`is a copy of the local project ${world.project}`);
    expect(await agent.shell('cat b.txt; echo fixed >../a.txt')).toMatch(/^two$/m);
    expect(await agent.shell('touch ../../outside')).toContain('Read-only file system');
    project.write('src/b.txt', 'saved\n');
    expect(await agent.shell('cat b.txt')).toMatch(/^saved$/m);
  });
  expect(first.stderr.match(/^envhop: .*came home.*/gm)).toEqual(['envhop: 1 file came home from ssh:h1']);
  expect(project.git('diff', '--name-only')).toBe('a.txt\nsrc/b.txt\n');

  project.write('src/b.txt', 'between runs\n');
  const resumed = async (agent) => {
    expect(await agent.shell('cat b.txt')).toContain('between runs');
    await agent.patch(addFile('c.txt', 'three'));
  };
  await world.resume(first, resumed, ...WRITING);
  expect(project.read('src/c.txt')).toBe('three\n');
});

test('under the shell runtime, subagents in other targets have copies of their own, and one that stays shares', async () => {
  const world = await newWorld({ model: PLAIN_MODEL });
  const project = newProject(world);
  const flags = [...ALLOW_ALL, '--runtime', 'shell', 'exec', '--sandbox', 'danger-full-access'];
  await world.codex(flags, async (agent) => {
    await agent.switch('ssh:h1', { bring: true });
    await agent.shell('echo main >main');
    const staying = await world.spawn(agent, 'staying', (sub) => sub.shell('echo $LAB_HOST >stayed'));
    await staying.finished;
    await expect.poll(() => project.read('stayed')).toBe('h1\n');
    const moving = await world.spawn(agent, 'moving', async (sub) => {
      await sub.switch('ssh:h2', { bring: true });
      await sub.shell('echo $LAB_HOST $(cat main) >moved');
    });
    await moving.finished;
    await expect.poll(() => project.read('moved')).toBe('h2 main\n');
    expect(await agent.shell('cat moved')).toContain('h2 main');
  });
});

test('in a read-only sandbox nothing comes home, not by env_sync either', async () => {
  const world = await newWorld();
  const project = newProject(world);
  const script = async (agent) => {
    const copy = copyIn(await agent.switch('ssh:h1', { bring: true }));
    await onHost('h1', `echo there >${copy}/a.txt`);
    expect(await agent.call(envhopCall('env_sync'))).toContain('1 change waits in ssh:h1');
  };
  expect((await world.exec(script, '--sandbox', 'read-only')).stderr).toContain('envhop pull');
  expect(project.read('a.txt')).toBe('one\n');
  await world.envhop(['pull']);
  expect(project.read('a.txt')).toBe('there\n');
});

test('the TUI asks once, says what came home, also after an interruption, and holds changes in plan mode', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ model: PLAIN_MODEL });
  const project = newProject(world);
  const tui = await openTui(world, WRITING);
  let copy;
  const first = await tui.begin(async (agent) => {
    copy = copyIn(await agent.switch('ssh:h1', { bring: true }));
    await agent.shell('echo 1 | tee a.txt x y .envrc');
  });
  await tui.answer(/Let Codex work in ssh:h1\? This sends the project .*\(3 files, 13 B\)/s, /Allow {2}/);
  await tui.answer(/Let this change come home from ssh:h1\? \.envrc/, /Allow/);
  await first.done();
  await tui.sees('3 files came home from ssh:h1');
  await expect.poll(() => project.read('.envrc')).toBe('1\n');

  await onHost('h1', `echo theirs >${copy}/x`);
  project.write('x', 'ours\n');
  project.write('y', 'saved\n');
  let isWaiting = false;
  await tui.begin(async (agent) => {
    expect(await onHost('h1', `cat ${copy}/y`)).toBe('saved');
    expect(agent.told.join('\n')).toMatch(/envhop: .*conflict.*\bx\b/is);
    await agent.shell('echo 1 | tee p q');
    isWaiting = true;
    await new Promise(() => {});
  });
  await expect.poll(() => world.rethrow() ?? isWaiting).toBe(true);
  tui.press('Escape');
  await tui.sees('2 files came home from ssh:h1');
  world.model.forget();

  await tui.type('/plan');
  await tui.sees(/Plan mode/i);
  await tui.turn((agent) => agent.shell('echo planned >planned'));
  await tui.sees('1 change waits in ssh:h1');
  await tui.quit();
  expect(project.read('planned')).toBeUndefined();
});

test('a question about a held file does not hold up the exit', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ model: PLAIN_MODEL });
  const project = newProject(world);
  const tui = await openTui(world, ['--target', 'ssh:h1', '--bring', ...WRITING]);
  await tui.begin((agent) => agent.shell('echo 1 >.envrc'));
  await tui.sees('Let this change come home');
  process.kill(world.processes().find(({ command }) => /envhop codex/.test(command) && /^\S*node /.test(command)).pid);
  await tui.sees(/exited with \d+/);
  expect(project.read('.envrc')).toBeUndefined();
});
