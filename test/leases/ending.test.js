import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, test } from 'vitest';
import { dockerRun } from '../../lab/lab.js';
import { needs, onHost } from '../support/hosts.js';
import { nameOf, newTenant, stateOf } from './support.js';

beforeEach((context) => needs(context, 'docker'));

const read = ({ project }, file) => readFileSync(join(project, file), 'utf8');

test('rm brings the work home first, and keeps a lease whose work cannot come', async (context) => {
  const { expect } = context;
  const person = newTenant(context);
  const id = await person.lease(['--ttl', '2h']);
  expect(id).toMatch(/^ssh:h1>docker:envhop-[0-9a-f]{6}$/);
  expect(await person.listed()).toMatchObject([
    { id, state: 'running', image: 'busybox', ttlSeconds: 7200, idleSeconds: 3600, createdBy: 'person' },
  ]);
  await person.work(id, 'echo theirs >notes.txt; echo made >result.txt');
  writeFileSync(join(person.project, 'notes.txt'), 'ours\n');

  const kept = await person.envhop(['rm', id]);
  expect(kept.code).toBe(1);
  expect(kept.stderr).toMatch(/Conflict: notes.txt.*is kept/s);
  expect([read(person, 'result.txt'), read(person, 'notes.txt'), await stateOf(id)]).toEqual([
    'made\n',
    'ours\n',
    'running',
  ]);

  const forced = await person.envhop(['rm', '--force', nameOf(id)]);
  expect(forced).toMatchObject({ code: 0, stdout: `Removed ${id}\n` });
  expect(forced.stderr).toContain('Given up: notes.txt');
  expect([await stateOf(id), await person.listed()]).toEqual(['', []]);
  expect((await person.envhop(['pull'])).stderr).toContain('has no copy yet');
  await person.must(['undo']);
  expect(existsSync(join(person.project, 'result.txt'))).toBe(false);
});

test('a lease that has stopped is kept until its work is home, and is then removed', async (context) => {
  const { expect } = context;
  const person = newTenant(context);
  const id = await person.lease();
  await person.work(id, 'echo late >result.txt');
  await onHost('h1', `docker stop ${nameOf(id)}`);

  expect(await person.listed()).toMatchObject([{ id, state: 'stopped' }]);
  expect(await person.must(['leases'])).toContain('holds changes that are not home');
  expect((await person.envhop(['exec', id, '--', 'true'])).stderr).toContain('the lease has stopped');
  await person.must(['pull', id]);
  expect([read(person, 'result.txt'), await stateOf(id)]).toEqual(['late\n', 'exited']);

  const next = await person.envhop(['new', 'ssh:h1', '--image', 'busybox', '--network', 'none']);
  person.removesLater(next.stdout.trim());
  expect(next.stderr).toContain(`Removed ${id}`);
  expect(await stateOf(id)).toBe('');
});

test("a container that only has a lease's name or label is never removed", async (context) => {
  const { expect } = context;
  const person = newTenant(context);
  const id = await person.lease();
  const name = nameOf(id);
  const label = await onHost('h1', `docker inspect --format '{{index .Config.Labels "envhop.id"}}' ${name}`);
  expect(await newTenant(context).envhop(['rm', '--force', id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not a lease of yours'),
  });

  await onHost('h1', `docker rm --force ${name} && ${dockerRun(name, `--label envhop.id=${label}`)}`);
  expect(await person.must(['rm', '--force', id])).toBe(`${id} had ended: it is no longer there.`);
  expect(await stateOf(id)).toBe('running');
});
