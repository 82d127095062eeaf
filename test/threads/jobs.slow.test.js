import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { needs, newFolder, onHost } from '../support/hosts.js';
import { newMarker, sleeperPids, sleepers } from '../support/jobs.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, FULL_ACCESS, newWorld } from '../support/world.js';
import { chooseAtExit, jobsOf } from './jobs-support.js';

test.for([
  { runtime: 'codex', bytes: 14e6 },
  { runtime: 'shell', bytes: 14e6 },
])('a command of the $runtime runtime that is kept at the exit never waits for a reader', (options, context) =>
  chooseAtExit(context, options),
);

test('env_exec leaves the sandbox only with a yes, Esc ends it, and Ctrl-C at the exit keeps only jobs', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const [cwd, outside] = [await newFolder('h1'), await newFolder('h2')];
  const [lasting, plain, interrupted] = [newMarker(), newMarker(), newMarker()];
  context.onTestFinished(() => sleeperPids(lasting).forEach((pid) => void process.kill(pid)));
  const exec = (agent, input) => agent.call(envhopCall('env_exec', { environment_id: 'ssh:h1', ...input }));
  mkdirSync(join(world.home, '.codex/rules'));
  writeFileSync(join(world.home, '.codex/rules/a.rules'), 'prefix_rule(pattern=["mkdir"], decision="prompt")\n');
  const tui = await openTui(world, ALLOW_ALL);
  const turn = await tui.begin(async (agent) => {
    await agent.switch('ssh:h1', { cwd });
    const there = { environment_id: 'ssh:h2', workdir: outside, justification: 'To reach the network.' };
    expect(await exec(agent, { ...there, cmd: 'touch no' })).toContain('The person said no');
    expect(await exec(agent, { ...there, cmd: 'touch yes' })).toContain('[ssh:h2] exit 0');
    // A yes for the session to a command inside the sandbox is none to the same command outside.
    const ruled = { ...there, cmd: 'mkdir .' };
    const confined = () => exec(agent, { ...ruled, justification: undefined });
    for (const run of [confined, confined]) expect(await run()).toContain('It ran in the sandbox');
    expect(await exec(agent, ruled)).toContain('The person said no');
    await jobsOf(agent)({ cmd: `sleep ${lasting}; :`, wait_s: 0 });
    await agent.shell(`sleep ${plain}; :`, { yield_time_ms: 250 });
  });
  await tui.answer(/To reach the network. It runs outside the sandbox.*touch no/s, /No, continue/);
  await tui.answer(/\$ .*touch yes/, /Yes, proceed/);
  await tui.answer(/\$ .*mkdir \./, /Yes, and don't ask again for this command/);
  await tui.answer(/It runs outside the sandbox.\s+\$ .*mkdir \./, /No, continue/);
  await turn.done();
  expect(await onHost('h2', `ls ${outside}`)).toBe('yes');

  await tui.begin((agent) => exec(agent, { cmd: `sleep ${interrupted}; :` }));
  await expect.poll(() => [lasting, plain, interrupted].map(sleepers)).toEqual([1, 1, 1]);
  tui.press('Escape');
  await expect.poll(() => sleepers(interrupted)).toBe(0);
  await tui.type('/quit');
  await tui.sees(/numbers to keep/);
  // Ctrl-C ends the shell around envhop too.
  tui.tmux('set-option', 'remain-on-exit', 'on');
  tui.press('C-c');
  await expect.poll(() => [lasting, plain].map(sleepers)).toEqual([1, 0]);
});

test('a command in local sees what the thread has just changed in its copy', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  await world.shell('git init -q; echo old >file');
  await world.exec(async (agent) => {
    await agent.switch('ssh:h1', { bring: true });
    await agent.shell('echo new >file');
    const cmd = 'cat file; echo newer >file';
    expect(await agent.call(envhopCall('env_exec', { environment_id: 'local', cmd }))).toMatch(/exit 0\nnew\n/);
    expect(await agent.shell('cat file')).toMatch(/\nnewer\n/);
  });
  expect(readFileSync(join(world.project, 'file'), 'utf8')).toBe('newer\n');
});

test("an administrator's rule forbids a job as it does Codex's own command", async (context) => {
  needs(context, 'root');
  const world = await newWorld();
  const pattern = '[{ token = "mkdir" }, { any_of = ["a", "b"] }]';
  const policy = `[rules]\nprefix_rules = [{ pattern = ${pattern}, decision = "forbidden", justification = "Not here." }]`;
  const results = [];
  const { prompt } = world.model.turn(async (agent) => {
    results.push(await agent.shell('mkdir b'));
    for (const cmd of ['mkdir b', 'mkdir c']) results.push(await jobsOf(agent)({ cmd, wait_s: 200 }));
  });
  await world.underPolicy(policy, `envhop codex exec '${prompt}'`);
  expect(results).toEqual(['Not here.', 'Not here.', 'exit 0'].map((text) => expect.stringContaining(text)));
});
