import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

/** A server that is closed with the test. Returns its port. */
export async function serve(onConnection, host = '127.0.0.1') {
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

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export const echo = (socket) => socket.pipe(socket);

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
