import { spawn } from 'node:child_process';
import { createHash, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { CURRENT_TEST } from '../support/context.js';

/** A server that is closed with the test. Returns its port. */
export async function serve(onConnection, host = '127.0.0.1', { onTestFinished } = CURRENT_TEST) {
  const sockets = new Set();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on('error', () => {}));
    onConnection(socket);
  });
  await once(server.listen({ port: 0, host, backlog: 1024 }), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

let portsGiven = randomInt(1000);

/** It stays free: the kernel hands out only higher ports, and each worker has a thousand of its own. */
export async function freePort() {
  const port = 11_000 + (Number(process.env.VITEST_POOL_ID) % 8) * 1000 + (portsGiven++ % 1000);
  return (await isOpen(port)) ? freePort() : port;
}

export const echo = (socket) => socket.pipe(socket);

/** Ends by itself, since not every relay can pass the caller's end on. */
export const echoUpTo = (length) => (socket) =>
  socket.on('data', (piece) => socket[socket.bytesWritten + piece.length < length ? 'write' : 'end'](piece));

export const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Reads to the end, and leaves the other direction open. */
export const readAll = (stream) => buffer(stream.iterator({ destroyOnReturn: false }));

/** Sends a line, and returns the next piece that comes. */
export async function exchange(stream, line) {
  stream.write(line);
  return `${(await once(stream, 'data'))[0]}`;
}

/** Sends for as long as the other side reads. `sent.bytes` says how far it has come. */
export function flood(stream) {
  const [sent, piece] = [{ bytes: 0 }, Buffer.alloc(1 << 16)];
  const source = new Readable({
    read() {
      sent.bytes += piece.length;
      this.push(piece);
    },
  });
  source.pipe(stream);
  return sent;
}

/** Waits until a flood has come to a stop, and returns how much it sent. */
export async function whenStalled(sent) {
  for (let before = -1; before < sent.bytes && sent.bytes < 1e9; await sleep(300)) before = sent.bytes;
  return sent.bytes;
}

/** The body of a page, over a connection that is open. */
export async function fetchOver(stream, path = '/') {
  stream.write(`GET ${path} HTTP/1.0\r\n\r\n`);
  return (await text(stream)).split('\r\n\r\n')[1];
}

/** The page behind a local port, over a new connection. */
export async function get(port, host = '127.0.0.1') {
  const [response] = await once(request(`http://${host}:${port}/`, { agent: false }).end(), 'response');
  return text(response);
}

export async function isOpen(port, host = '127.0.0.1') {
  const socket = connect(port, host).on('error', () => {});
  const [outcome] = await Promise.allSettled([once(socket, 'connect')]);
  socket.destroy();
  // A forward with nothing behind it resets the connection, which a busy process hears of before it has connected.
  return outcome.status === 'fulfilled' || outcome.reason.code === 'ECONNRESET';
}

export const portIn = (said) => Number(/http:\/\/localhost:(\d+)/.exec(said)?.[1] ?? expect.fail(said));

/** A command for BusyBox that serves one word. */
export const pageServer = (port, word) =>
  `mkdir /dev/shm/${port} && echo ${word} >/dev/shm/${port}/index.html && httpd -p 127.0.0.1:${port} -h /dev/shm/${port}`;

/** Starts `envhop forward`, and waits for its lines. */
export async function startForward(person, args, count = 1) {
  const child = spawn('envhop', ['forward', ...args], { cwd: person.project, env: person.env });
  const said = { stdout: '', stderr: '' };
  for (const name of Object.keys(said)) child[name].on('data', (piece) => (said[name] += piece));
  const result = once(child, 'close').then(([code]) => ({ code, ...said }));
  person.context.onTestFinished(async () => void (child.kill() && (await result)));
  const { poll } = person.context.expect;
  await poll(() => said.stdout.split('\n').length > count || child.exitCode !== null).toBe(true);
  const lines = said.stdout.split('\n').slice(0, -1);
  expect(lines, said.stderr).toHaveLength(count);
  return { child, result, lines, ports: lines.map(portIn), says: (words) => poll(() => said.stderr).toContain(words) };
}
