import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { ROOT } from '../../lab/programs.js';
import { needs, onHost } from '../support/hosts.js';
import { newPerson, newWorld } from '../support/world.js';

// On loopback, the two hosts are one home folder and one engine.
beforeEach((context) => needs(context, 'root'));

const HOSTS = ['--host', 'h1', '--host', 'h2'];

const run = (person, file, args, env) => person.start(['node', join(ROOT, 'eval', file), ...args], { env }).result;

test('the replay solves every task on both sides in as many calls, and counts what each side was sent', async () => {
  const env = { ENVHOP_LAB: process.env.ENVHOP_LAB };
  const { code, stdout, stderr } = await run(newPerson(), 'replay.js', ['--runs', '1', '--json'], env);
  expect(code, stderr).toBe(0);
  const attempts = JSON.parse(stdout);
  expect(attempts.map(({ task, side, solved, calls }) => `${task} ${side} ${solved} ${calls}`)).toEqual([
    ...['lookup plain true 1', 'lookup envhop true 1', 'benchmark plain true 1', 'benchmark envhop true 1'],
    ...['debug plain true 4', 'debug envhop true 4', 'everyday plain true 2', 'everyday envhop true 2'],
  ]);
  const [plain, envhop] = attempts.filter(({ task }) => task === 'debug');
  expect(envhop.inCalls).toBeLessThan(plain.inCalls);
  expect(envhop.inSchemas).toBeGreaterThan(plain.inSchemas);
  expect(plain.inResults).toBeGreaterThan(attempts[0].inResults);
});

test("with the user's own model, one that does no work solves nothing, and the hosts are left clean", async () => {
  const world = await newWorld();
  const { code, stdout, stderr } = await run(world, 'live.js', [...HOSTS, '--full-access', '--runs', '1']);
  expect(code, stderr).toBe(0);
  // The scripted model reports 100 tokens in and 10 out.
  expect(stdout.match(/\| 0\/1 +\| 0 +\| 100 +\| 0 +\| 10 +\|/g), stdout).toHaveLength(8);
  for (const host of ['h1', 'h2']) expect(await onHost(host, 'ls; docker ps --all')).not.toContain('eval-');
});

test('it starts nothing without two hosts and consent, and reports a model that cannot be reached', async () => {
  const world = await newWorld();
  const refusal = async (...args) => {
    const { code, stderr } = await run(world, 'live.js', args);
    expect(code).toBe(1);
    return stderr;
  };
  expect(await refusal(...HOSTS)).toContain('add --full-access');
  expect(await refusal('--host', 'h1', '--full-access')).toContain('two different hosts');
  expect(await refusal(...HOSTS, '--task', 'typo')).toContain('no task "typo"');
  world.configure({ url: `${world.model.url}/missing` });
  expect(await refusal(...HOSTS, '--full-access', '--task=lookup', '--runs=1')).toMatch(/plain, run 1: .*404/);
});
