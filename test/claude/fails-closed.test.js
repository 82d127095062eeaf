import { expect, test } from 'vitest';
import { expectNothingRuns } from './support.js';

test('a Claude Code without mods refuses its own tools in a target, and says so', async () => {
  const { stderr } = await expectNothingRuns(() => undefined, 'Use mcp__envhop__exec_command');
  expect(stderr).toContain('This Claude Code does not run mods');
});

test('nothing runs if the mod throws once a call is allowed', async () => {
  const tamper = (text) =>
    text.replace('await ask($, "run"', 'await ((..._) => Promise.reject(new Error("broken")))(0, "run"');
  await expectNothingRuns(tamper, "envhop's mod has failed");
});
