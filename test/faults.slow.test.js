import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from '../lab/programs.js';
import { needs } from './support/hosts.js';

test.for([
  ['calls', '--count=30'],
  ['syncs', '--count=10', '--workspace'],
  ['leases', '--count=10', '--leases'],
])('a short campaign of faults in %s breaks no promise', { timeout: 400_000 }, async ([, ...flags], context) => {
  needs(context, 'root');
  const campaign = promisify(execFile)(process.execPath, ['faults/campaign.js', ...flags], { cwd: ROOT });
  const { stdout, stderr } = await campaign.catch((failure) => failure);
  expect(stdout, stderr).toMatch(/^\d\d faults.*No promise was broken\.\n$/s);
});
