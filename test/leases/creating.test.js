import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test, vi } from 'vitest';
import { lab } from '../../lab/lab.js';
import { writeScript } from '../../lab/programs.js';
import { needs, newFolder, onHost } from '../support/hosts.js';
import { startRegistry } from './registry.js';
import { nameOf, newTenant, stateOf } from './support.js';

test('a template and flags reach the engine, and cannot undo the limits', async (context) => {
  needs(context, 'root');
  const folder = `${await newFolder('h1')}/a, "b"`;
  await onHost('h1', `mkdir '${folder}'`);
  const template = `[templates.Small]\nimage = "none"\nmemory = "64 MiB"\nmounts = ['${folder}:/data:ro']\nflags = ["--restart=always"]`;
  const person = newTenant(context, template);
  const id = await person.lease(['--template', 'small', '--flag', '--env=GREETING=$(hello) there']);
  const [{ HostConfig, Mounts, Config }] = JSON.parse(await onHost('h1', `docker inspect ${nameOf(id)}`));
  context.expect({ ...HostConfig, Mounts, Env: Config.Env }).toMatchObject({
    Memory: 64 << 20,
    NetworkMode: 'none',
    RestartPolicy: { Name: 'no' },
    Mounts: [{ Source: folder, Destination: '/data', RW: false }],
    Env: ['GREETING=$(hello) there'],
  });
});

test('a pull shows its progress, and neither Ctrl-C nor a failure leaves anything', async (context) => {
  needs(context, 'root');
  const { expect } = context;
  const person = newTenant(context);
  const { repository, release } = await startRegistry('h1', context);
  const args = (tag) => ['new', 'ssh:h1', '--image', `${repository}:${tag}`, '--network', 'none'];

  const missing = await person.envhop(args('2'));
  expect(missing).toMatchObject({ code: 1, stdout: '' });
  expect(missing.stderr).toContain(`Cannot create a container on ssh:h1: there is no image ${repository}:2`);

  const { child, result } = person.start(['sh', '-c', 'exec envhop "$@" 2>said', 'sh', ...args('1')]);
  const said = () => readFileSync(join(person.project, 'said'), 'utf8');
  await vi.waitFor(() => expect(said()).toContain(`Pulling ${repository}:1: 0 of 1 layer`), { timeout: 60_000 });
  child.kill('SIGINT');
  expect(await result).toMatchObject({ code: 130, stdout: '' });
  await expect.poll(() => onHost('h1', `pgrep -f '^docker pull.* ${repository}' || :`)).toBe('');

  release();
  const noGpus = await person.envhop([...args('1'), '--gpus', 'device=99']);
  expect(noGpus.stderr).toContain('docker has no such GPUs to give');
  expect(await onHost('h1', `docker ps --all --quiet --filter ancestor=${repository}:1`)).toBe('');
  expect(await person.listed()).toEqual([]);
});

test.for([
  ['after the container has started', '"$docker" "$@"'],
  ['before it has started', 'shift 2; "$docker" create "$@"'],
  ['before the engine has the request', ':'],
])('a reply that is lost %s makes one container', async ([, first], context) => {
  needs(context, 'docker');
  const { expect } = context;
  const person = newTenant(context);
  const [bin, cut] = [join(person.home, 'bin'), join(person.home, 'cut')];
  mkdirSync(bin);
  // Each of envhop's streams has a process group of its own, and this ends the one that carries the reply.
  const once = `if [ "$1" = run ] && mkdir ${cut} 2>/dev/null; then ${first} >${cut}/id; kill -KILL 0; fi`;
  writeScript(join(bin, 'docker'), `docker=${lab.dir}/bin/docker\n${once}\nexec "$docker" "$@"`);
  const mark = `--label=test=${person.home}`;
  const id = await person.lease(['--flag', mark], { host: 'local', env: { PATH: `${bin}:${lab.path}` } });
  const found = await onHost('h1', `docker ps --all --filter ${mark.slice(2)} --format '{{.Names}} {{.State}}'`);
  expect(found).toBe(`${nameOf(id)} running`);
  expect(readFileSync(`${cut}/id`, 'utf8')).toMatch(first === ':' ? /^$/ : /^[0-9a-f]{64}\n$/);
});

test('with an image alone, an account that may not use Docker gets a container of Podman', async (context) => {
  needs(context, 'root');
  const { expect } = context;
  const person = newTenant(context);
  const host = 'guest@h1';
  await onHost(host, `tar -C ${lab.dir}/busybox -c . | podman import -q - localhost/leased`);
  const id = await person.must(['new', `ssh:${host}`, '--image', 'localhost/leased', '--network', 'none']);
  expect(id).toMatch(/^ssh:guest@h1>podman:envhop-/);
  const { folder } = JSON.parse(await person.must(['push', id, '--json']));
  await onHost(host, `podman exec ${nameOf(id)} sh -c 'echo two >>${folder}/notes.txt' && podman stop ${nameOf(id)}`);
  expect(await person.must(['rm', id])).toContain(`Removed ${id}`);
  expect(readFileSync(join(person.project, 'notes.txt'), 'utf8')).toBe('one\ntwo\n');
  expect(await stateOf(id, host, 'podman')).toBe('');
});

test('flags that do not go together are wrong usage', async (context) => {
  const { code, stderr } = await newTenant(context).envhop(['new', 'ssh:h1', '--image=busybox', '--partition=gpu']);
  context.expect([code, stderr]).toEqual([2, context.expect.stringContaining('slurm takes no image')]);
});
