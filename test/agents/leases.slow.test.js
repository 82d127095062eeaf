// A fresh container in the real screens of Claude Code and OpenCode.
import { expect, test } from 'vitest';
import { openClaude } from '../claude/terminal.js';
import { startRegistry } from '../leases/registry.js';
import { stateOf } from '../leases/support.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs } from '../support/hosts.js';
import { newOpenCodeWorld } from '../support/opencode-world.js';
import { openTerminal } from '../support/tui.js';
import { leaseIn, newLessee } from '../threads/leases-support.js';
import { newProject } from '../workspace/agents-support.js';

const QUESTION = /Let the agent create a container on ssh:h1 from.*busybox, for at most 8h.*This\s+sends the project/s;

test('Claude Code asks once, shows the wait, withdraws at Esc, and ends the lease at /clear', async (context) => {
  needs(context, 'tmux', 'root');
  const world = await newClaudeWorld({ person: newLessee(context), settings: { permissions: { allow: [] } } });
  const project = newProject(world);
  const image = `${(await startRegistry('h1', context)).repository}:1`;
  const { sees, press, pressUntil, choose, turn, say } = await openClaude(world);
  const accept = async () => {
    await pressUntil('Down', '❯ Accept');
    press('Enter');
  };
  let id;
  const finished = await turn(async (agent) => {
    id = leaseIn(await agent.switch('ssh:h1', { image: 'busybox', bring: true }));
    await agent.bash('touch built');
  });
  await sees(QUESTION);
  await accept();
  // Claude Code's own permissions hold in a lease, as in any target.
  await choose('Yes');
  await finished();
  await expect.poll(() => project.read('built')).toBe('');

  await turn((agent) => agent.switch('ssh:h1', { image }));
  await sees(`from ${image}`);
  await accept();
  await sees(`ssh:h1: Pulling ${image}`);
  press('Escape');
  await sees('The request for a lease is withdrawn');
  expect(await world.listed()).toMatchObject([{ id }]);
  await say('/clear');
  await expect.poll(() => stateOf(id)).toBe('');
});

test('claude -p creates with --create, is told at a resume that the lease has ended, and creates none in plan mode', async (context) => {
  needs(context, 'docker');
  const world = await newClaudeWorld({ person: newLessee(context) });
  let id;
  const { thread } = await world.claude(['--create', 'ssh:h1'], async (agent) => {
    id = leaseIn(await agent.switch('ssh:h1', { image: 'busybox' }));
  });
  const flags = ['--create', 'ssh:h1', '--permission-mode=plan', '--resume', thread];
  const { stderr } = await world.claude(flags, async (agent) => {
    expect(JSON.stringify(agent.body.messages)).toMatch(/has ended: its conversation ended.*For a new one/);
    expect(await agent.switch('ssh:h1', { image: 'busybox' })).toContain('Nothing was created: in plan mode');
  });
  expect(stderr).toContain(`The lease ${id} has ended: its conversation ended.`);
});

test('OpenCode asks once, shows the wait, withdraws at Esc, and ends the lease as it quits', async (context) => {
  needs(context, 'tmux', 'root');
  const world = await newOpenCodeWorld({ person: newLessee(context) });
  const project = newProject(world);
  const image = `${(await startRegistry('h1', context)).repository}:1`;
  const { sees, press, tmux, screen } = openTerminal(world, ['envhop', 'opencode']);
  await sees(/Ask anything.*\n\s*local/s);
  let id;
  const { prompt } = world.model.turn(async (agent) => {
    id = leaseIn(await agent.switch('ssh:h1', { image: 'busybox', bring: true }));
    await agent.bash('touch built');
    await agent.switch('ssh:h1', { image });
  });
  tmux('send-keys', '-l', '--', prompt);
  await sees(prompt);
  press('Enter');
  await sees(QUESTION);
  await sees('Allow once');
  press('Enter');
  await sees(/127\.0\.0\.1.*Allow once/s);
  press('Enter');
  await sees(`ssh:h1: Pulling ${image}`);
  // It takes two presses in quick succession.
  await expect.poll(() => press('Escape') ?? screen(), { interval: 500 }).not.toMatch(/esc.* interrupt/);
  await expect.poll(world.listed).toMatchObject([{ id }]);
  press('C-c');
  await sees(`The lease ${id} has ended.`);
  expect([project.read('built'), await stateOf(id)]).toEqual(['', '']);
});
