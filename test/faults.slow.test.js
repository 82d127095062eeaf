import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from '../lab/programs.js';
import { needs } from './support/hosts.js';

test('a short fault campaign breaks no promise', { timeout: 400_000 }, async (context) => {
  needs(context, 'root');
  const campaign = promisify(execFile)(process.execPath, ['faults/campaign.js', '--count', '30'], { cwd: ROOT });
  const { stdout, stderr } = await campaign.catch((failure) => failure);
  expect(stdout, stderr).toMatch(/^3\d faults.*No promise was broken\.\n$/s);
});
