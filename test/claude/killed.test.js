import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder, onHost } from '../support/hosts.js';
import { startIn } from './support.js';

test('Claude Code ends when envhop is killed, and does not wait for a command that nobody will answer', async () => {
  const world = await newClaudeWorld();
  const cwd = await newFolder('h1');
  const waits = 'touch started; while [ -e started ]; do sleep 0.2; done';
  const { prompt } = world.model.turn((agent) => agent.bash(waits, { timeout: 600_000 }));
  const flags = [...startIn('h1', cwd), '--permission-mode=manual', '--allowedTools=Bash'];
  const { child } = world.start(['envhop', 'claude', ...flags, '-p', prompt], { env: { TMPDIR: world.home } });
  await expect.poll(() => onHost('h1', `ls ${cwd}`)).toBe('started');
  child.kill('SIGKILL');
  await expect.poll(world.processes).toEqual([]);
  await onHost('h1', `rm ${cwd}/started`);
});
