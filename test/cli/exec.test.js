import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lab } from '../../lab/lab.js';
import { newHostAccount } from '../support/host-account.js';
import {
  BOX,
  IN_BOX,
  inContainer,
  needs,
  newAlias,
  newContainer,
  newFolder,
  onHost,
  unique,
  WHERE,
} from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const { address } = lab.hosts.h1;

test.for([
  ['local', 'local'],
  ['ssh:h1', 'h1'],
  [`ssh:${lab.user}@${address}:2222`, 'h1', 'root'],
  ['ssh:dev@[fd77::2]:2222', 'h2', 'root'],
  [`docker:${BOX.h1}`, BOX.h1, 'docker'],
  [IN_BOX.h2, BOX.h2, 'docker'],
  [`ssh:h1+ssh:h2+docker:${BOX.h2}`, BOX.h2, 'root'],
])(
  '%s gets its arguments and bytes intact, and returns stderr and the exit code',
  async ([id, place, need], context) => {
    needs(context, need);
    const input = randomBytes(3_000_000);
    const words = ['a b', '', "it's", '$HOME `id` \\\\ !x', 'two\nlines', '-n', '日本語'];
    const script = `cat; { ${WHERE}; printf '[%s]' "$@"; } >&2; exit 42`;
    const { bytes, stderr, code } = await newPerson().envhop(['exec', id, '--', 'sh', '-c', script, 'sh', ...words], {
      input,
    });
    expect([code, stderr]).toEqual([42, `at:${place}\n${words.map((word) => `[${word}]`).join('')}`]);
    expect(bytes.equals(input)).toBe(true);
  },
);

describe('--cwd', () => {
  test('exec and shell start in that folder, which may be relative or start with ~', async () => {
    const { envhop } = newPerson();
    const base = await newFolder('h1');
    await onHost('h1', `mkdir "${base}/it's here"`);
    const [folder, relative] = [`${base}/it's here`, `${basename(base)}/it's here`];
    const there = { code: 0, stdout: expect.stringMatching(new RegExp(`^${folder}\n`, 'm')) };
    expect(await envhop(['exec', '--cwd', folder, 'ssh:h1', '--', 'pwd'])).toMatchObject(there);
    expect(await envhop(['exec', 'ssh:h1', `--cwd=~/${relative}`, '--', 'printenv', 'PWD'])).toMatchObject(there);
    expect(await envhop(['shell', 'ssh:h1', '--cwd', relative, '--', 'pwd'])).toMatchObject(there);
    expect(await envhop(['shell', 'ssh:h1', '--cwd', folder], { input: 'pwd\n' })).toMatchObject(there);
  });

  test.for(['exec', 'shell'])('%s runs nothing where that folder is missing, or the name is empty', async (command) => {
    const { envhop } = newPerson();
    const inFolder = (folder) => envhop([command, 'local', '--cwd', folder, '--', 'echo', 'ran']);
    const stderr = expect.stringContaining('local has no folder missing');
    expect(await inFolder('missing')).toMatchObject({ code: 255, stdout: '', stderr });
    expect(await inFolder('')).toMatchObject({ code: 2, stdout: '' });
  });

  test('a ~ that the local shell has expanded is pointed out', async () => {
    const { shell } = newPerson();
    expect((await shell('envhop exec ssh:h1 --cwd ~/missing -- true')).stderr).toContain(
      'quote it to mean the one there',
    );
    expect((await shell("envhop exec ssh:h1 --cwd '~/missing' -- true")).stderr).toMatch(/Name one that exists\.\n$/);
  });
});

test('an argument that is not UTF-8 is refused, and a typed U+FFFD is not', async (context) => {
  needs(context, 'linux');
  const { shell, envhop } = newPerson();
  const stderr = expect.stringContaining('is not UTF-8');
  expect(await shell(`envhop exec local -- echo "$(printf 'caf\\351')"`)).toMatchObject({
    code: 2,
    stdout: '',
    stderr,
  });
  expect((await envhop(['exec', 'local', '--', 'echo', '\ufffd'])).stdout).toBe('\ufffd\n');
});

test('death by a signal, a missing program and exit 255 are results, with no words added', async () => {
  const { envhop } = newPerson();
  expect(await envhop(['exec', 'ssh:h1', '--', 'sh', '-c', 'kill -9 $$'])).toMatchObject({ code: 137, stderr: '' });
  expect(await envhop(['exec', 'ssh:h1', '--', 'sh', '-c', 'exit 255'])).toMatchObject({ code: 255, stderr: '' });
  expect((await envhop(['exec', 'ssh:h1', '--', 'no-such-program'])).code).toBe(127);
});

test("a host's entry for interactive use, a jump host and login noise do not get in the way", async (context) => {
  needs(context, 'root');
  const account = await newHostAccount('bash');
  await onHost(account.alias, 'echo "printf hello; printf hello >&2" >.bashrc');
  const options = [
    `User ${basename(account.home)}`,
    'RemoteCommand top',
    'RequestTTY force',
    'ProxyJump h1',
    'LogLevel QUIET',
  ];
  const alias = newAlias('h2', ...options, 'LocalForward 10.77.0.9:1 h2:22', 'ExitOnForwardFailure yes');
  const result = await newPerson().envhop(['exec', `ssh:${alias}`, '--', 'cat'], { input: 'a\nb\r\x04' });
  expect(result).toMatchObject({ code: 0, stdout: 'a\nb\r\x04', stderr: '' });
});

test.for([
  ['SIGINT', 'on a host', 130],
  ['SIGTERM', 'in a container', 143],
])('%s reaches the command and its children %s', async ([signal, place, code], context) => {
  const isHost = place === 'on a host';
  if (!isHost) needs(context, 'docker');
  const sleep = `sleep ${randomInt(1e6, 1e7)}`;
  const id = isHost ? 'ssh:h1' : IN_BOX.h1;
  const { child, result } = newPerson().start(['envhop', 'exec', id, '--', 'sh', '-c', `echo up; ${sleep} | cat`]);
  await once(child.stdout, 'readable');
  const processes = () => (isHost ? onHost('h1', 'ps -A -o args=') : inContainer('h1', BOX.h1, 'ps -o args'));
  const running = new RegExp(`^${sleep}$`, 'm');
  await expect.poll(processes).toMatch(running);
  child.kill(signal);
  expect((await result).code).toBe(code);
  await expect.poll(processes).not.toMatch(running);
});

test('a signal that arrives together with the news that the command has started reaches it', async () => {
  const person = newPerson();
  const bin = join(person.home, 'stopping');
  mkdirSync(bin);
  // This sh stops envhop once it has been sent its script, as a busy machine might.
  const wrapper = `#!/bin/bash
    if mkdir ${bin}/once 2>/dev/null; then until read -t 0; do sleep 0.01; done; kill -STOP $PPID; fi
    exec /bin/sh "$@"`;
  writeFileSync(join(bin, 'sh'), wrapper, { mode: 0o755 });
  const command = ['/bin/sh', '-c', 'trap "exit 7" INT; touch started; while :; do sleep 0.1; done'];
  const env = { PATH: `${bin}:${person.env.PATH}` };
  const { child, result } = person.start(['envhop', 'exec', 'local', '--', ...command], { env });
  await expect.poll(() => existsSync(join(person.project, 'started'))).toBe(true);
  child.kill('SIGINT');
  child.kill('SIGCONT');
  expect((await result).code).toBe(7);
});

test('a reader that stops early ends the command', async () => {
  const word = unique('endless');
  expect(await newPerson().shell(`envhop exec ssh:h1 -- yes ${word} | head -1`)).toMatchObject({
    stdout: `${word}\n`,
    stderr: '',
  });
  await expect.poll(() => onHost('h1', 'ps -A -o args=')).not.toContain(`yes ${word}`);
});

test('a link that breaks is 255, and says that the outcome is unknown', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1');
  const { result } = newPerson().start(['envhop', 'exec', `ssh:h1>docker:${name}`, '--', 'sleep', '4321']);
  await expect.poll(() => inContainer('h1', name, 'ps')).toContain('sleep 4321');
  await onHost('h1', `docker kill ${name}`);
  expect(await result).toMatchObject({ code: 255, stderr: expect.stringContaining('may have taken effect') });
});

test('an unquoted > runs nothing', async () => {
  const person = newPerson();
  const { code, stderr } = await person.shell('envhop exec ssh:h1>docker:app -- echo ran');
  expect([code, stderr]).toEqual([2, expect.stringContaining('took ">docker:app" as a redirection')]);
  expect(readFileSync(join(person.project, 'docker:app'), 'utf8')).toBe('');
});

describe('a target that cannot be reached gives one line with its cause and next step', () => {
  async function failure(id, person = newPerson()) {
    const { code, stdout, stderr } = await person.envhop(['exec', id, '--', 'echo', 'ran']);
    expect([code, stdout, stderr]).toEqual([255, '', expect.stringMatching(/^envhop: [^\n]+\n$/)]);
    return stderr;
  }

  test('an unknown host', async () => {
    expect(await failure('ssh:no-such-host.invalid')).toMatch(/host name is unknown\. Check its spelling/);
  });

  test('a refused key', async () => {
    expect(await failure('ssh:h1-nokey>docker:app')).toMatch(
      /ssh:h1-nokey>docker:app at ssh:h1-nokey: it refused the key.*ssh-add/,
    );
  });

  test('a changed host key, and one that is not known', async () => {
    expect(await failure(`ssh:${newAlias('h1', 'HostKeyAlias h2')}`)).toMatch(
      /host key has changed\. Confirm the new key/,
    );
    expect(await failure(`ssh:${newAlias('h1', 'HostKeyAlias new')}`)).toMatch(
      /host key is not known yet\. Run this in a terminal to answer/,
    );
  });

  test("a port that never answers, within the time-out of the user's ssh config", async () => {
    const server = createServer(() => {});
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const alias = newAlias('h1', 'HostName 127.0.0.1', `Port ${server.address().port}`, 'ConnectTimeout 1');
    expect(await failure(`ssh:${alias}`)).toContain('the host does not answer');
  });

  test('a proxy that never answers, within connect_timeout', async () => {
    const [person, alias] = [newPerson(), newAlias('h1', 'ProxyCommand sh -c "cat >/dev/null"')];
    mkdirSync(person.env.ENVHOP_HOME);
    writeFileSync(join(person.env.ENVHOP_HOME, 'config.toml'), '\ufeff# Impatient\r\n\r\nconnect_timeout = 1\r\n');
    expect(await failure(`ssh:${alias}`, person)).toContain('did not finish within 1 s');
  });

  test('a missing, paused or stopped container, and a name that only starts an id', async (context) => {
    needs(context, 'docker');
    const name = await newContainer('h1');
    const prefix = await onHost('h1', `docker inspect --format '{{.Id}}' ${name} | cut -c1-6`);
    expect(await failure('ssh:h1>docker:missing')).toMatch(/at docker:missing: there is no such container.*docker ps/);
    expect(await failure(`ssh:h1>docker:${prefix}`)).toContain('there is no such container');
    await onHost('h1', `docker pause ${name}`);
    expect(await failure(`ssh:h1>docker:${name}`)).toContain(`\`docker unpause ${name}\``);
    await onHost('h1', `docker kill ${name}`);
    expect(await failure(`ssh:h1>docker:${name}`)).toContain(`is stopped. Start it with \`docker start ${name}\``);
  });

  test('no permission for Docker, and no Docker', async (context) => {
    needs(context, 'root');
    expect(await failure(`ssh:guest@h1>docker:${BOX.h1}`)).toMatch(
      /no permission to use Docker\. Add it to the docker group/,
    );
    expect(await failure(`${IN_BOX.h1}>docker:inner`)).toMatch(/at docker:inner: `docker` is not installed/);
  });

  test('a name that starts with "-"', async () => {
    expect(await failure('ssh:-oProxyCommand=id')).toContain('would be read as an option');
  });
});
