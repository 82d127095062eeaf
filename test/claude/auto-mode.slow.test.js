// The scripted model has no classifier, so this covers only what auto mode settles without one.
import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder, onHost } from '../support/hosts.js';
import { startIn } from './support.js';

test('auto mode reads and makes files in the project, and not in .git', async () => {
  const world = await newClaudeWorld();
  const cwd = await newFolder('h1');
  await onHost('h1', `mkdir ${cwd}/.git`);
  await world.claude([...startIn('h1', cwd), '--permission-mode=auto'], async (agent) => {
    await agent.bash('touch made');
    expect(await agent.bash(`ls ${cwd}`)).toBe('made');
    await agent.bash('cd .git');
    expect(await agent.bash('touch config')).toContain('needs approval');
    expect(await agent.bash('pwd')).toBe(`${cwd}/.git`);
  });
  expect(await onHost('h1', `ls ${cwd}/.git`)).toBe('');
});
