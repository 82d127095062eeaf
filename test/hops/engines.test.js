// What a container's name meant when its link opened holds for every stream of that link.
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dockerRun, lab } from '../../lab/lab.js';
import { which, writeScript } from '../../lab/programs.js';
import { LOCAL, parseTarget } from '../../src/hops/target.ts';
import { startPodman } from '../support/engines.js';
import { machinesOf } from '../support/hop-checks.js';
import { needs, onHost, unique } from '../support/hosts.js';
import { outputOf } from '../support/shell-text.js';
import { newPerson } from '../support/world.js';

/** A person whose `program` is this script, ahead of the lab's own. */
function personWith(program, text) {
  const person = newPerson();
  mkdirSync(join(person.home, 'bin'));
  writeScript(join(person.home, 'bin', program), text);
  person.env.PATH = `${person.home}/bin:${lab.path}`;
  return person;
}

async function must(person, command) {
  const { code, stderr } = await person.shell(command);
  expect(code, stderr).toBe(0);
}

/** Each host's engine gets a container of one name, which knows its host. */
async function twoDockerEngines(context) {
  needs(context, 'root');
  const [name, person] = [unique('app'), personWith('docker', `exec ${which('docker')} "$@"`)];
  for (const host of ['h1', 'h2']) {
    await onHost(host, dockerRun(name, `--env ENGINE=${host}`));
    onTestFinished(() => onHost(host, `docker rm --force ${name}`));
    await must(person, `docker context create ${host} --docker host=unix://${lab.dir}/${host}/docker.sock`);
  }
  await must(person, 'docker context use h1');
  return { name, person };
}

test('a large write stays in its engine after `docker context use`', async (context) => {
  const { name, person } = await twoDockerEngines(context);
  const machine = machinesOf(person).to(parseTarget(`docker:${name}`));
  await machine.open();
  await must(person, 'docker context use h2');
  await machine.writeFile('/tmp/large', Buffer.alloc(400_000, 'x'));
  expect(await outputOf(machine, 'echo $ENGINE')).toBe('h1');
  const holders = ['h1', 'h2'].map((host) => onHost(host, `docker exec ${name} ls /tmp`));
  expect((await Promise.all(holders)).map((names) => names.includes('large'))).toEqual([true, false]);
});

test("Ctrl-C reaches exec's command after `docker context use`", async (context) => {
  const { name, person } = await twoDockerEngines(context);
  const script = 'trap "echo stopped in $ENGINE; exit 9" INT; sleep 4; echo up; while :; do sleep 1; done';
  const { child, result } = person.start(['envhop', 'exec', `docker:${name}`, '--', 'sh', '-c', script]);
  child.stdout.once('readable', () => person.shell('docker context use h2').then(() => child.kill('SIGINT')));
  expect(await result).toMatchObject({ code: 9, stdout: 'up\nstopped in h1\n' });
});

test("a stream stays in its engine after Podman's default connection is changed", async (context) => {
  needs(context, 'root');
  const [name, person] = [unique('app'), personWith('podman', `exec ${which('podman')} --remote "$@"`)];
  // Root's client would keep its connections in this machine's /etc.
  person.env.CONTAINERS_CONF = join(person.home, 'containers.conf');
  writeFileSync(person.env.CONTAINERS_CONF, '');
  const other = join(lab.dir, unique('podman'));
  const service = spawn('ssh', ['-tt', 'admin@h2', `sudo podman system service --time=0 unix://${other}`], {
    env: person.env,
  });
  onTestFinished(() => void service.kill());
  for (const host of ['h1', 'h2'])
    await startPodman((command) => onHost(`admin@${host}`, `sudo sh -s <<'END'\n${command}\nEND`), name);
  await onHost('admin@h1', `sudo podman exec ${name} touch /first`);
  await expect.poll(() => existsSync(other)).toBe(true);
  await must(person, `podman system connection add one unix://${lab.dir}/h1/podman.sock`);
  await must(person, `podman system connection add two unix://${other}`);

  const machine = machinesOf(person).to(parseTarget(`podman:${name}`));
  await machine.open();
  await must(person, 'podman system connection default two');
  expect(await outputOf(machine, 'ls /first')).toBe('/first');
});

test('a client that hangs holds up nothing else, is ended, and may be tried again', async () => {
  const person = personWith('docker', 'echo $$ >"$HOME/pid"; exec sleep 600');
  const machines = machinesOf(person, { connectSeconds: 3 });
  // A name that could be the start of an id is looked up before anything else.
  const opened = machines.to(parseTarget('docker:db')).open();
  const pidFile = join(person.home, 'pid');
  await expect.poll(() => existsSync(pidFile)).toBe(true);
  const first = await Promise.race([
    machines
      .to(LOCAL)
      .ping()
      .then(() => 'the host'),
    opened.catch(() => 'docker'),
  ]);
  expect(first).toBe('the host');
  await expect(opened).rejects.toMatchObject({
    retryable: true,
    message: expect.stringContaining('docker did not answer within 3 s'),
  });
  expect(machines.to(LOCAL).failure).toBeUndefined();
  await expect.poll(async () => (await person.shell(`kill -0 ${readFileSync(pidFile, 'utf8')}`)).code).not.toBe(0);
});
