import { expect, test } from 'vitest';
import { parseTarget } from '../../src/hops/target.ts';
import { here, startPodman } from '../support/engines.js';
import { checkHop, listed, machinesOf, refusal } from '../support/hop-checks.js';
import { inRootLab, onHost, unique, WHERE } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const name = unique('pod');
const id = `ssh:guest@h2>podman:${name}`;
const rootless = (command) => onHost('guest@h2', command);

inRootLab(() => startPodman(rootless, name));

checkHop(() => ({ id, name }));

test("root's container is reached through sudo and through a remote client, where the detach keys are data", async () => {
  const person = newPerson();
  const own = unique('pod');
  await startPodman(here, own);
  const machines = machinesOf(person);
  for (const way of [`ssh:admin@h1>sudo:root>podman:${own}`, `podman:${own}`]) {
    const stream = await machines.to(parseTarget(way)).spawn(['sh', '-c', `${WHERE}; cat`]);
    expect(`${await stream.stdout.until('\n', 100)}`).toBe(`at:${own}`);
    // Podman sees a key only in a write of its own.
    for (const key of ['\x10', '\x11', 'x']) {
      stream.stdin.write(key);
      expect(await stream.stdout.until(key, 100), way).toEqual(Buffer.alloc(0));
    }
    stream.destroy();
  }
  here(`podman rm --force --time 0 ${own}`);
});

test('a client that is ended, and then exits with 0, is a lost link and no success', async () => {
  const { child, result } = newPerson().start(['envhop', 'exec', id, '--', 'sh', '-c', 'echo up; sleep 60']);
  await new Promise((resolve) => child.stdout.once('readable', resolve));
  await rootless(`kill $(pgrep -u guest -f '^podman exec.* ${name} ')`);
  expect(await result).toMatchObject({ code: 255, stderr: expect.stringContaining('Lost the link') });
});

test('a running container is listed, and one that is missing or stopped says so', async () => {
  const person = newPerson();
  const stopped = unique('pod');
  const prefix = (await rootless(`podman create --name ${stopped} busybox true`)).slice(0, 4);
  const rows = await listed(person, 'ssh:guest@h2');
  expect([rows[id], rows[`ssh:guest@h2>podman:${stopped}`]]).toEqual(['localhost/busybox:latest', undefined]);
  expect(await refusal(person, `ssh:guest@h2>podman:${stopped}`)).toContain(`podman start ${stopped}`);
  expect(await refusal(person, `ssh:guest@h2>podman:${prefix}`)).toContain('no such container');
  expect(await refusal(person, 'podman:missing')).toContain('no such container');
});
