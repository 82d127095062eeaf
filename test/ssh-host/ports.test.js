import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { lab } from '../../lab/lab.js';
import { digest, echo, exchange, fetchOver, flood, freePort, readAll, serve, whenStalled } from '../forward/support.js';
import { inContainer, needs, newContainer } from '../support/hosts.js';
import { newSshPerson } from './support.js';

/** This machine, as the hosts see it. */
const HERE = lab.kind === 'namespaces' ? '10.77.0.254' : '127.0.0.1';

/** Starts ssh with these flags, and waits until it listens. */
async function forwarding({ start }, ...flags) {
  const marked = ['-o', 'PermitLocalCommand=yes', '-o', 'LocalCommand=echo listening'];
  const ssh = start(['ssh', '-N', ...marked, ...flags, 'gpu.envhop']);
  await once(ssh.child.stdout, 'data');
  return ssh;
}

async function dial(port) {
  const socket = connect({ host: '127.0.0.1', port, allowHalfOpen: true }).on('error', () => {});
  await once(socket, 'connect');
  return socket;
}

/** Through SOCKS 4a, which leaves the name to the far side. */
async function dialThrough(socksPort, host, port) {
  const socket = await dial(socksPort);
  socket.write(Buffer.concat([Buffer.from([4, 1, port >> 8, port & 0xff, 0, 0, 0, 1, 0]), Buffer.from(`${host}\0`)]));
  await once(socket, 'readable');
  socket.read(8);
  return socket;
}

test('-L and -D reach the loopback of a container with no network', async (context) => {
  needs(context, 'docker');
  const container = await newContainer('h1', '--read-only');
  await inContainer('h1', container, 'httpd -p 127.0.0.1:8888 -h /etc');
  const person = newSshPerson({ gpu: `ssh:h1>docker:${container}` });
  const [local, closed, socks] = [await freePort(), await freePort(), await freePort()];
  const flags = ['-L', `${local}:localhost:8888`, '-L', `${closed}:localhost:5005`, '-D', `${socks}`];
  const { child, result } = await forwarding(person, ...flags);

  expect(`${await readAll(await dial(closed))}`).toBe('');
  const pages = Array.from({ length: 20 }, async () => fetchOver(await dial(local), '/passwd'));
  expect(await Promise.all(pages)).toEqual(Array(20).fill(expect.stringContaining('root:x:0:0')));
  expect(await fetchOver(await dialThrough(socks, 'localhost', 8888), '/passwd')).toContain('root:x:0:0');

  child.kill();
  expect((await result).stderr).toBe(`envhop: Nothing listens on port 5005 in ssh:h1>docker:${container}.\n`);
  expect(await person.log()).toMatchObject([
    { action: 'forward', detail: 'ssh to port 5005 of localhost' },
    { action: 'forward', detail: 'ssh to port 8888 of localhost' },
  ]);
  await expect.poll(person.processes).toEqual([]);
});

test('a connection closes one direction at a time, and one that stalls holds up no other', async () => {
  const socks = await freePort();
  await forwarding(newSshPerson({ gpu: 'ssh:h1' }), '-D', `${socks}`);
  const to = async (onConnection) => dialThrough(socks, HERE, await serve(onConnection, HERE));

  let server;
  const stalled = await to((socket) => (server = { socket, sent: flood(socket) }));
  await expect.poll(() => server).toBeDefined();
  expect(await whenStalled(server.sent)).toBeLessThan(60e6);
  expect(await whenStalled(flood(await to(() => {})))).toBeLessThan(60e6);

  const bytes = randomBytes(6e6);
  expect(digest(await readAll((await to(echo)).end(bytes)))).toBe(digest(bytes));

  let heard;
  const connection = await to(async (socket) => (heard = `${await readAll(socket.end('first'))}`));
  expect(`${await readAll(connection)}`).toBe('first');
  connection.end('last');
  await expect.poll(() => heard).toBe('last');

  stalled.destroy();
  await expect.poll(() => server.socket.destroyed).toBe(true);
  expect(await exchange(await to(echo), 'still there')).toBe('still there');
});
