import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { envhopCall, PLAIN_MODEL } from '../../lab/agent.js';
import { MOVES_ONLY_YOU } from '../../src/mcp/env-tools.ts';
import { forPlainClient } from '../../src/mcp/plain-client.ts';
import { BOX, IN_BOX, needs } from '../support/hosts.js';
import { newMcp } from '../support/mcp.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';

test("the manual's set-up for Codex gives envhop the person's ssh agent, cluster, engine and grants", async () => {
  const manual = readFileSync(new URL('../../docs/clients.md', import.meta.url), 'utf8');
  const [, tables] = /```toml\n(.*?)```/s.exec(manual);
  const world = await newWorld({ model: PLAIN_MODEL, top: FULL_ACCESS, tables });
  await world.envhop(['allow', 'local']);
  const env = { SSH_AUTH_SOCK: `${world.home}/agent`, KUBECONFIG: `${world.home}/kube`, DOCKER_CONTEXT: 'mine' };
  let seen;
  let clientName;
  const { prompt } = world.model.turn(async (agent) => {
    seen = await agent.call(envhopCall('exec_command', { cmd: 'echo "$SSH_AUTH_SOCK $KUBECONFIG $DOCKER_CONTEXT"' }));
    [{ clientName }] = JSON.parse((await world.envhop(['status', '--json'])).stdout);
  });
  await world.start(['codex', 'exec', '--skip-git-repo-check', prompt], { env }).result;
  expect(seen).toContain(Object.values(env).join(' '));
  // Codex names the thread of each call.
  const [{ description }] = forPlainClient([{ name: 'env_switch', description: MOVES_ONLY_YOU }], clientName);
  expect(description).toBe(MOVES_ONLY_YOU);
});

test('from a host, a container that only the host runs is pointed to, and nobody is asked about it', async (context) => {
  needs(context, 'root');
  const asked = [];
  const answer = ({ message }) => asked.push(message) && { action: 'decline' };
  const mcp = await newMcp({ flags: ['--allow', 'ssh:*', '--allow', 'ssh:*>docker:*'], answer });
  const enter = (container) => mcp.fails('env_switch', { target: 'docker', container });
  for (const target of ['ssh:h2', IN_BOX.h2]) {
    await mcp.ok('env_switch', { target });
    expect(await enter(BOX.h2)).toContain(`ssh:h2 has one: call env_switch with target "${IN_BOX.h2}".`);
  }
  expect(asked).toEqual([]);
  // The lab's local engine is h1's, so this one runs in both places.
  await mcp.ok('env_switch', { target: 'ssh:h1' });
  expect(await enter(BOX.h1)).toContain(`The client declined the question about entering docker:${BOX.h1}`);
});
