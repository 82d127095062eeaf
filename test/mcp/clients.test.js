import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { envhopCall, PLAIN_MODEL } from '../../lab/agent.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';

test("the manual's set-up for Codex gives envhop the person's ssh agent, cluster, engine and grants", async () => {
  const manual = readFileSync(new URL('../../docs/clients.md', import.meta.url), 'utf8');
  const [, tables] = /```toml\n(.*?)```/s.exec(manual);
  const world = await newWorld({ model: PLAIN_MODEL, top: FULL_ACCESS, tables });
  await world.envhop(['allow', 'local']);
  const env = { SSH_AUTH_SOCK: `${world.home}/agent`, KUBECONFIG: `${world.home}/kube`, DOCKER_CONTEXT: 'mine' };
  let seen;
  const { prompt } = world.model.turn(async (agent) => {
    seen = await agent.call(envhopCall('exec_command', { cmd: 'echo "$SSH_AUTH_SOCK $KUBECONFIG $DOCKER_CONTEXT"' }));
  });
  await world.start(['codex', 'exec', '--skip-git-repo-check', prompt], { env }).result;
  expect(seen).toContain(Object.values(env).join(' '));
});
