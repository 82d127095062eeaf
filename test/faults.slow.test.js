import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from '../lab/programs.js';
import { needs } from './support/hosts.js';

test('a short campaign of faults, with every client in each of its parts, breaks no promise', {
  timeout: 1_200_000,
}, async (context) => {
  needs(context, 'root');
  const campaign = promisify(execFile)(process.execPath, ['faults/campaign.js', '--count=16'], { cwd: ROOT });
  const { stdout, stderr } = await campaign.catch((failure) => failure);
  // CI's last lines quote only the start of this message.
  const report = stdout.slice(Math.max(0, stdout.indexOf('BROKEN'))) + stderr;
  expect(stdout, report).toMatch(/^16 faults with seed 1.*\nNo promise was broken\.\n$/ms);
  expect(stdout).toMatch(/\| Client +\| Calls \| Syncs \| Forwards \| Leases \|/);
});
