import { expect, test } from 'vitest';
import { needs, WHERE } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { newWorld } from '../support/world.js';

test('with nobody to ask, a target needs --allow or envhop allow, hop by hop', async () => {
  const world = await newWorld();
  expect((await world.envhop(['allow', 'ssh:h2+ssh:*'])).stdout).toContain('ssh:h2>ssh:*');
  await world.codex(['--allow', 'ssh:h1*', 'exec'], async (agent) => {
    for (const id of ['ssh:h1>ssh:h2', 'ssh:h2']) {
      expect(await agent.switch(id)).toMatch(
        new RegExp(`\\[local\\] Entering ${id} needs a grant.*envhop allow '${id}'`),
      );
    }
    expect(world.processes().filter(({ command }) => command.includes('ControlMaster'))).toEqual([]);
    for (const id of ['ssh:h1', 'ssh:h2>ssh:h1', 'local']) expect(await agent.switch(id)).toContain(`[${id}] Switched`);
  });
});

test('the TUI asks with the whole id, and keeps no, once and always apart', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const tui = await openTui(world);
  const turn = await tui.begin(async (agent) => {
    expect(await agent.switch('ssh:h1>ssh:h2')).toContain('[local] The person said no');
    await agent.switch('ssh:h1');
    expect(await agent.shell(WHERE)).toContain('at:h1');
    await agent.switch('ssh:h2');
    expect(await agent.switch('ssh:h1')).toContain('[ssh:h2] The person said no');
  });
  await tui.answer('Let Codex work in ssh:h1>ssh:h2?', /Cancel/);
  await tui.answer('Let Codex work in ssh:h1?', /Allow {2}/);
  await tui.answer('Let Codex work in ssh:h2?', /Always allow/);
  await tui.answer('Let Codex work in ssh:h1?', /Cancel/);
  await turn.done();
  await world.codex(['exec'], async (agent) => {
    expect(await agent.switch('ssh:h1')).toContain('needs a grant');
    expect(await agent.switch('ssh:h2')).toContain('Switched');
  });
});

test('the TUI asks again at resume, after a yes that was for once', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const { thread } = await world.exec((agent) => agent.switch('ssh:h1'));
  const tui = await openTui(world, ['resume', thread], { ready: /Let Codex work in/ });
  await tui.answer('Let Codex work in ssh:h1?', /Allow {2}/);
  await tui.turn(async (agent) => expect(await agent.shell(`${WHERE}; rg --version`)).toContain('at:h1\nripgrep'));
});
