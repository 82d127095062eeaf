import { expect, test } from 'vitest';
import { freePort, isOpen, portIn } from '../forward/support.js';
import { needs, onHost, WHERE } from '../support/hosts.js';
import { newOpenCodeWorld } from '../support/opencode-world.js';
import { openTerminal } from '../support/tui.js';

test('a forward closes at /new and is back with its conversation, and quitting asks about its job', async (context) => {
  needs(context, 'tmux');
  const world = await newOpenCodeWorld({ settings: { permission: { env_forward: 'ask' } } });
  const { sees, press, tmux, screen } = openTerminal(world, [
    'envhop',
    'opencode',
    '--target=ssh:h1',
    '--allow=ssh:h2',
  ]);
  async function begin(script) {
    const { prompt } = world.model.turn(async (agent) => {
      await script(agent);
      return 'The turn is over.';
    });
    tmux('send-keys', '-l', '--', prompt);
    await sees(prompt);
    press('Enter');
  }
  const seesTurnEnd = () => sees(/The turn is over(?!.*esc interrupt)/s);
  const shownTargets = async () =>
    JSON.parse((await world.envhop(['status', '--json'])).stdout)[0].threads.map(({ target }) => target);
  await sees(/Ask anything.*\n\s*ssh:h1/s);

  const port = await freePort();
  let [local, pid] = [];
  await begin(async (agent) => {
    await agent.switch('local');
    expect(await agent.bash(`envhop forward ssh:h1 --reverse ${port}`)).toContain('Only the person');
    await agent.switch('ssh:h2');
    const started = await agent.call('env_jobs', { cmd: 'echo "pid $$ ready"; exec sleep 600', until: ' ready' });
    [, pid] = /pid (\d+) ready/.exec(started);
    local = portIn(await agent.call('env_forward', { port }));
    await agent.call('env_forward', { port, environment_id: 'ssh:h1' });
  });
  await sees(/Permission required.*env_forward/s);
  press('Right', 'Enter');
  await sees(/\[ssh:h2\] \*/);
  press('Enter');
  // That "always" was for ssh:h2.
  await sees(/environment_id=ssh:h1.*(Permission required|The turn is over)/s);
  expect(screen()).toContain('Permission required');
  press('Enter');
  await seesTurnEnd();
  expect(await isOpen(local)).toBe(true);

  press('C-x', 'n');
  await sees(/Ask anything.*\n\s*ssh:h1$/s);
  await begin(async (agent) => expect(await agent.bash(WHERE)).toContain('at:h1'));
  await seesTurnEnd();
  await expect.poll(shownTargets).toEqual(['ssh:h1']);
  await expect.poll(() => isOpen(local)).toBe(false);

  press('C-x', 'l');
  await sees(/Sessions.*No script matches.*No script matches/s);
  press('Down', 'Enter');
  await sees(/\n\s*ssh:h2 \/\S+$/);
  await expect.poll(() => isOpen(local)).toBe(true);

  press('C-x', 'q');
  await sees(/A job is still running.*\[ssh:h2\] echo.*Keep it running\?/s);
  press('n', 'Enter');
  await sees(/Ended \[ssh:h2\].*exited with 0/s);
  await expect.poll(() => onHost('h2', `kill -0 ${pid} || echo ended`)).toBe('ended');
});
