import { expect, test } from 'vitest';
import { needs, newFolder, WHERE } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newWorld } from '../support/world.js';
import { doEpic, newTeam } from './team.js';

test.for([
  ['local', 'at:local'],
  ['ssh:h1', 'at:h1'],
])("`attach` goes on with a Codex worker's conversation in %s, under its guard", async ([target, place], context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const { worker, must } = newTeam(world);
  const flags = target === 'local' ? [] : ['--target', target, '--target-cwd', await newFolder('h1')];
  const { prompt } = world.model.turn(async () => 'EPIC api-1 BLOCKED Which port?');
  await must(['run', 'api', prompt, '--scope', 'api/', '--runner', 'codex', ...flags]);
  const { branch } = JSON.parse((await must(['status', 'api', '--json'])).stdout);

  const terminal = inTerminal(world, 'envhop worker attach api');
  await terminal.sees(/Which port\?.*\? for shortcuts/s);
  expect((await worker(['say', 'api', 'More'])).code).toBe(75);
  /** Codex drops Enter while it is busy. */
  const send = async (line, outcome) => {
    terminal.tmux('set-buffer', '--', line, ';', 'paste-buffer', '-p');
    await terminal.sees(line);
    await expect.poll(() => terminal.press('Enter') ?? terminal.screen(), { interval: 1000 }).toMatch(outcome);
  };
  const turn = world.model.turn(async (agent) => {
    expect(await agent.shell(`${WHERE}; printenv CR_PROFILE`)).toContain(`${place}\napi`);
    expect(await agent.shell('git push --force origin HEAD')).toContain('guard: denied');
    await doEpic(agent.shell, 'api-1', { 'api/a': 1 }, branch);
  }, 'Take 8080.');
  await send(turn.prompt, 'Done.');
  world.rethrow();
  await send('/quit', 'exited with 0');
  expect((await world.envhop(['land', 'api'])).code).toBe(0);
});
