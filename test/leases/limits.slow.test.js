import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { parseTarget } from '../../src/hops/target.ts';
import { PipedJob } from '../../src/machine/piped-job.ts';
import { Reconnector } from '../../src/machine/reconnector.ts';
import { machinesOf } from '../support/hop-checks.js';
import { needs, newWire, onHost } from '../support/hosts.js';
import { nameOf, newTenant, stateOf } from './support.js';

const docker = (command, ...ids) => onHost('h1', `docker ${command} ${ids.map(nameOf).join(' ')}`);

test('the target enforces both limits, and only a job or a live link is activity', async (context) => {
  needs(context, 'docker');
  const { expect } = context;
  const person = newTenant(context);
  const wire = await newWire('h1');
  const machines = machinesOf(person);
  const stop = (...ids) =>
    expect.poll(() => Promise.all(ids.map((id) => stateOf(id))), { interval: 2000 }).toEqual(ids.map(() => 'exited'));

  /** Its first process is held until all are set up, however long that takes. */
  async function held(flag, host) {
    const id = await person.lease([flag], { host });
    await onHost('h1', `docker start ${nameOf(id)} && docker kill --signal STOP ${nameOf(id)}`);
    return id;
  }
  async function streaming(id) {
    const { child } = person.start(['sh', '-c', `exec envhop exec '${id}' -- sh -c 'touch /up; sleep 3600'`]);
    await expect.poll(() => onHost('h1', `docker exec ${nameOf(id)} ls /`), { interval: 1000 }).toMatch(/^up$/m);
    return child;
  }
  /** As Codex's exec-server does, it stays when its one command has ended. */
  async function startServer(id) {
    const command = 'sleep 3600 & echo $! >/child; echo up; wait; read -r line';
    const machine = machines.to(parseTarget(id));
    const reconnector = new Reconnector(machines, machine, (await machine.open()).identity);
    const server = await PipedJob.start(reconnector, { argv: ['sh', '-c', command], cwd: '/', label: 'server' });
    await server.output.until('up', 100);
    reconnector.stop();
  }

  const short = await held('--ttl=20s');
  await person.work(short, 'echo late >result.txt');
  await person.must(['jobs', 'run', short, '--', 'sleep', '3600']);
  const withJob = await held('--idle=1s');
  const job = await person.must(['jobs', 'run', withJob, '--', 'sleep', '3600']);
  const withServer = await held('--idle=1s', wire.id);
  await startServer(withServer);
  const withLink = await held('--idle=1s');
  const link = await streaming(withLink);
  const cutOff = await held('--idle=1s', wire.id);
  await streaming(cutOff);
  wire.freeze();
  wire.setDown(true);

  // Were they idle, these would stop before the one that goes on last.
  const active = [withJob, withServer, withLink];
  await docker('kill --signal CONT', short, ...active);
  const marks = `sh -c 'ls -a /tmp | grep -c active || :'`;
  for (const id of [withJob, withServer])
    await expect.poll(() => onHost('h1', `docker exec ${nameOf(id)} ${marks}`), { interval: 1000 }).toBe('0');
  await docker('kill --signal CONT', cutOff);
  await stop(cutOff, short);
  expect(await Promise.all(active.map((id) => stateOf(id)))).toEqual(['running', 'running', 'running']);

  await person.must(['jobs', 'end', job, '--on', withJob]);
  await onHost('h1', `docker exec ${nameOf(withServer)} sh -c 'kill $(cat /child)'`);
  link.kill('SIGKILL');
  await stop(...active);

  wire.setDown(false);
  const reasons = Object.fromEntries((await person.listed()).map(({ id, reason }) => [id, reason]));
  const idle = [...active, cutOff].map((id) => [id, 'it was idle for 1s']);
  expect(reasons).toEqual({ [short]: 'it reached its ttl of 20s', ...Object.fromEntries(idle) });
  await person.must(['pull', short]);
  expect([readFileSync(join(person.project, 'result.txt'), 'utf8'), await stateOf(short)]).toEqual([
    'late\n',
    'exited',
  ]);
});
