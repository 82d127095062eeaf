// The network between this machine and a host, as a TCP relay that can be slow, far away or broken.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { lab, newAlias } from './lab.js';

/** `rate` is in bytes a second, towards the host. `options` are more lines for the alias that leads over the wire. */
export async function startWire(host, { rate = Infinity, roundTripMs = 0, cutAfter = Infinity, options = [] } = {}) {
  const pairs = new Set();
  let isDown = false;
  let due = 0;

  async function carry(pair, from, to) {
    for await (const chunk of from.iterator({ destroyOnReturn: false })) {
      if (pair.frozen) continue;
      if (from === pair.near) await meter(chunk.length);
      if (roundTripMs > 0) setTimeout(() => to.write(chunk), roundTripMs / 2);
      else await new Promise((resolve) => to.write(chunk, resolve));
    }
    await sleep(roundTripMs);
  }

  async function meter(bytes) {
    due = Math.max(due, performance.now() - 20) + (1000 * bytes) / rate;
    if (due > performance.now()) await sleep(due - performance.now());
    wire.sent += bytes;
    if (wire.sent > cutAfter && wire.cuts === 0) wire.cut();
  }

  const server = createServer({ noDelay: true }, (near) => {
    if (isDown) return near.destroy();
    const { port, address } = lab.hosts[host];
    const pair = { near, far: connect({ port, host: address, noDelay: true }), frozen: false };
    pairs.add(pair);
    wire.connections++;
    const end = () => pair.frozen || close(pair);
    for (const socket of [near, pair.far]) socket.on('error', end);
    carry(pair, near, pair.far).then(end, end);
    carry(pair, pair.far, near).then(end, end);
  });
  const close = (pair) => pairs.delete(pair) && [pair.near, pair.far].map((socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const alias = newAlias(host, 'HostName 127.0.0.1', `Port ${server.address().port}`, ...options);
  const wire = {
    alias,
    id: `ssh:${alias}`,
    sent: 0,
    cuts: 0,
    connections: 0,
    /** Breaks every connection, so that both ends notice. */
    cut() {
      wire.cuts++;
      for (const pair of pairs) close(pair);
    },
    /** Every connection goes silent for ever, and neither end is told: as when a laptop sleeps. */
    freeze() {
      for (const pair of pairs) pair.frozen = true;
    },
    /** Whether new connections are refused. */
    setDown(down) {
      isDown = down;
    },
    close() {
      wire.cut();
      server.close();
    },
  };
  return wire;
}
