// What works when the user types `ssh host` works through envhop.
import { once } from 'node:events';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { lab } from '../../lab/lab.js';
import { writeScript } from '../../lab/programs.js';
import { parseTarget } from '../../src/hops/target.ts';
import { listed, machinesOf } from '../support/hop-checks.js';
import { newHostAccount } from '../support/host-account.js';
import { needs, newAlias, onHost, unique } from '../support/hosts.js';
import { outputOf } from '../support/shell-text.js';
import { newPerson } from '../support/world.js';

const machineAt = (id, options) => machinesOf(newPerson(), options).to(parseTarget(id));

test.for([
  ['RemoteCommand tmux attach', 'RequestTTY force'],
  ['SessionType none', 'ForkAfterAuthentication yes', 'StdinNull yes'],
  ['LogLevel DEBUG3'],
  ['PermitLocalCommand yes', 'LocalCommand echo hello'],
])('an entry with %j carries bytes unchanged', async (options) => {
  const id = `ssh:${newAlias('h1', ...options)}`;
  const result = await newPerson().envhop(['exec', id, '--', 'cat'], { input: 'a\r\n\x03~.\n' });
  expect(result).toMatchObject({ code: 0, stdout: 'a\r\n\x03~.\n', stderr: '' });
});

test('LogLevel QUIET does not hide why a login failed', async () => {
  const id = `ssh:${newAlias('h1', 'LogLevel QUIET', 'PubkeyAuthentication no')}`;
  await expect(machineAt(id).open()).rejects.toMatchObject({
    code: 'hop-refused',
    message: expect.stringContaining('it refused the key'),
  });
});

test("an entry's forwards are off and said to be, until ssh_forwards turns them on", async () => {
  const server = createServer((socket) => socket.end('from here'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const socket = `/tmp/${unique('forward')}`;
  onTestFinished(() => onHost('h1', `rm -f ${socket}`));
  const id = `ssh:${newAlias('h1', `RemoteForward ${socket} 127.0.0.1:${server.address().port}`, 'ExitOnForwardFailure yes')}`;
  const read = `perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new("${socket}"); print $s ? <$s> : "closed"'`;

  const off = machineAt(id);
  expect((await off.open()).notes).toEqual([expect.stringMatching(/forwards .* are off.*ssh_forwards = true/)]);
  expect(await outputOf(off, read)).toBe('closed');
  const on = machineAt(id, { sshForwards: true });
  expect((await on.open()).notes).toEqual([]);
  expect(await outputOf(on, read)).toBe('from here');
});

test('hosts named with a slash, a plus or other scripts are listed and reachable', async () => {
  const person = newPerson();
  const names = ['aws/web', '办公', 'gate+way'].map((name) => unique(name));
  const { address, port } = lab.hosts.h1;
  const entry = `Host ${names.join(' ')}\n HostName ${address}\n Port ${port}\n HostKeyAlias h1\n`;
  writeFileSync(join(lab.dir, 'ssh_config.d', unique('odd')), entry);
  appendFileSync(join(person.home, '.ssh/config'), entry);
  const ids = names.map((name) => `ssh:${name.replace('+', '%2B')}`);
  expect(Object.keys(await listed(person))).toEqual(expect.arrayContaining(ids));
  for (const id of ids) expect(await outputOf(machineAt(id), 'echo $LAB_HOST')).toBe('h1');
});

test('a hop from a host with an old ssh is given no option that this would refuse', async () => {
  // A stand-in for OpenSSH 7.4: the real client, less the options that came later.
  const person = newPerson();
  const bin = join(person.home, 'bin');
  mkdirSync(bin);
  const newer = '*RemoteCommand=* | *SessionType=* | *StdinNull=* | *ForkAfterAuthentication=* | *SetEnv=*';
  writeScript(
    join(bin, 'ssh'),
    `case $* in ${newer}) echo 'Bad configuration option' >&2; exit 255 ;; esac; exec ${lab.dir}/bin/ssh "$@"`,
  );
  const result = await person.envhop(['exec', 'ssh:h1', '--', 'echo', 'ran'], { env: { PATH: `${bin}:${lab.path}` } });
  expect(result).toMatchObject({ code: 0, stdout: 'ran\n' });
});

test.for([
  ["as long as a Mac's", `/tmp/${'x'.repeat(43)}/`],
  ['too long for a socket', `/tmp/${'y'.repeat(90)}`],
])('streams share one login behind a host whose temporary folder is %s', async ([, folder], context) => {
  needs(context, 'root');
  const { alias, id } = await newHostAccount('bash');
  await onHost(alias, `mkdir ${folder} && echo 'export TMPDIR=${folder}' >.bashrc`);
  const machine = machineAt(`${id}>ssh:dev@h1`);
  const connections = await Promise.all([1, 2].map(() => outputOf(machine, 'echo $SSH_CONNECTION')));
  expect(connections[0]).toMatch(/^10\.77\.0\.2 /);
  expect(connections[1]).toBe(connections[0]);
});

test('a further hop is taken again after the temporary folder on the way was emptied', async (context) => {
  needs(context, 'root');
  const machine = machineAt('ssh:h1>ssh:h2');
  await machine.open();
  await onHost('h1', `rm -rf ${(await machine.parent.open()).facts.scratch}`);
  expect(await outputOf(machine, 'echo $LAB_HOST')).toBe('h2');
});
