import { expect, test } from 'vitest';
import { inContainer, needs, newAlias, newContainer, unique } from '../support/hosts.js';
import { newMcp } from '../support/mcp.js';
import { newWorld } from '../support/world.js';

const FORWARDS_OFF = 'ssh_forwards = true';

const hostWithForward = () => `ssh:${newAlias('h1', `RemoteForward /tmp/${unique('forward')} 127.0.0.1:9`)}`;

const mentions = (text, words) => text.split(words).length - 1;

test("over MCP, a target's notes are in the switch, the status, and a move that the person makes", async () => {
  const mcp = await newMcp();
  const target = hostWithForward();
  expect(mentions(await mcp.ok('env_switch', { target }), FORWARDS_OFF)).toBe(1);
  expect(mentions(await mcp.ok('env_status'), FORWARDS_OFF)).toBe(1);
  expect(await mcp.ok('env_switch', { target: 'local' })).not.toContain(FORWARDS_OFF);
  expect((await mcp.person.envhop(['switch', target])).stderr).toContain(FORWARDS_OFF);
  expect(await mcp.fails('exec_command', { cmd: 'true' })).toContain(FORWARDS_OFF);
});

test("under Codex, a target's notes are at the launch, in the status and in the switch", async () => {
  const world = await newWorld();
  const target = hostWithForward();
  const { stderr } = await world.codex(['--target', target, 'exec'], async (agent) => {
    expect(agent.told.join()).toContain(FORWARDS_OFF);
    expect(mentions(await agent.status(), FORWARDS_OFF)).toBe(1);
    expect(mentions(await agent.switch(target), FORWARDS_OFF)).toBe(1);
  });
  expect(stderr).toMatch(new RegExp(`^envhop: ${target}: .*${FORWARDS_OFF}`, 'm'));
});

test('a switch says what of the login environment could not be captured', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1');
  await inContainer('h1', name, 'echo exit >/root/.profile');
  const mcp = await newMcp();
  expect(await mcp.ok('env_switch', { target: `ssh:h1>docker:${name}` })).toContain('start-up files exit');
});
