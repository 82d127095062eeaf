import { expect, test } from 'vitest';
import { addFile } from '../../lab/agent.js';
import { startRegistry } from '../leases/registry.js';
import { stateOf } from '../leases/support.js';
import { needs } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { newWorld } from '../support/world.js';
import { leaseIn, newLessee } from '../threads/leases-support.js';
import { newProject } from '../workspace/agents-support.js';

test('one question covers a fresh container and the work in it, Esc withdraws a wait, and /new ends the lease', async (context) => {
  needs(context, 'tmux', 'root');
  const world = await newWorld({}, newLessee(context));
  const project = newProject(world);
  const tui = await openTui(world);
  let id;
  const turn = await tui.begin(async (agent) => {
    id = leaseIn(await agent.switch('ssh:h1', { image: 'busybox', bring: true }));
    await agent.shell('echo built >by-command');
    await agent.patch(addFile('by-patch', 'patched'));
  });
  await tui.sees(
    /Let Codex create a container on ssh:h1 from busybox, for at most 8h.*This\s+sends.*without Codex's sandbox/s,
  );
  await tui.answer('Let Codex create', /Allow +This lease/);
  await turn.done();
  await tui.sees('2 files came home');
  expect([project.read('by-command'), project.read('by-patch')]).toEqual(['built\n', 'patched\n']);

  const image = `${(await startRegistry('h1', context)).repository}:1`;
  await tui.begin((agent) => agent.switch('ssh:h1', { image }));
  await tui.answer(`from ${image}`, /Allow +This lease/);
  await tui.sees(`ssh:h1: Pulling ${image}`);
  tui.press('Escape');
  await tui.sees('The request for a lease is withdrawn');
  expect(await world.listed()).toMatchObject([{ id }]);

  const first = tui.thread;
  await tui.type('/new');
  await tui.sees(`The lease ${id} has ended.`);
  expect(await stateOf(id)).toBe('');

  await tui.quit();
  const resumed = await openTui(world, ['resume', first]);
  await resumed.seesStatus(`${id} (lease ended)`);
  await resumed.sees(`The lease ${id} has ended: its conversation ended. Ask the agent`);
});

test('codex exec creates with --create, stays confined beside a mount, and its resume is told that the lease has ended', async (context) => {
  needs(context, 'docker');
  const mounted = '[templates.mounted]\nimage = "busybox"\nmounts = ["/usr:/data:ro"]\nunattended = true';
  const world = await newWorld({}, newLessee(context, mounted));
  const project = newProject(world);
  let id;
  const first = await world.codex(
    ['--create', 'ssh:h1', '--runtime=shell', 'exec', '-s', 'workspace-write'],
    async (agent) => {
      await agent.switch('ssh:h1', { template: 'mounted' });
      expect(await agent.shell('ls /data')).toContain("Codex's sandbox cannot run in ssh:h1>docker:envhop-");
      id = leaseIn(await agent.switch('ssh:h1', { image: 'busybox', bring: true }));
      await agent.shell('echo built >result');
    },
  );
  expect(first.stderr).toContain(`The lease ${id} has ended.`);
  expect([project.read('result'), await stateOf(id)]).toEqual(['built\n', '']);
  const second = await world.codex(['--create', 'ssh:h1', 'exec', 'resume', first.thread], async (agent) => {
    const offer = /has ended: its conversation ended.*For a new one, call env_switch with/;
    expect(JSON.stringify(agent.body.input)).toMatch(offer);
    expect(await agent.shell('cat result')).toMatch(offer);
    expect(await agent.switch('ssh:h1', { image: 'busybox', bring: true })).toContain('Switched');
    expect(await agent.shell('cat result')).toContain('built');
  });
  expect(second.stderr).toContain(`The lease ${id} has ended: its conversation ended. Ask the agent for a new one`);
});
