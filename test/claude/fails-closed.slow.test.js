import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder } from '../support/hosts.js';
import { expectNothingRuns, startIn } from './support.js';

test('nothing runs if the mod passes the check at the start, and then does not load', async () => {
  const tamper = (text) => (text.includes('tool.run') ? `${text} (` : text);
  await expectNothingRuns(tamper, 'Bash acts on the local machine');
});

test('nothing runs if the mod hangs', async () => {
  const tamper = (text) => text.replace('await ask($, "call"', 'await ((..._) => new Promise(() => {}))(0, "call"');
  await expectNothingRuns(tamper, "envhop's mod has failed");
});

test('no command runs if Claude Code skips the mod after the permission check', async () => {
  const tamper = (text) => text.replace('on("tool.run", { tool: BUILT_INS }', 'on("tool.run", { tool: "Read" }');
  await expectNothingRuns(tamper, 'cannot tell whose command this is');
});

test("with Claude Code's sandbox on, its own tools are refused in a target", async () => {
  const world = await newClaudeWorld({ settings: { sandbox: { enabled: true, failIfUnavailable: false } } });
  const { stderr } = await world.claude(
    [...startIn('h1', await newFolder('h1')), '--allowedTools=Bash'],
    async (agent) => expect(await agent.bash('touch ran')).toContain('Bash acts on the local machine'),
  );
  expect([stderr, readdirSync(world.project)]).toEqual([expect.stringContaining('sandbox is on'), []]);
});
