// Calls in both directions between envhop and a plugin of its own that runs inside an agent.
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { type BirpcReturn, createBirpc } from 'birpc';

/** The other end's functions, each of which returns a promise here. */
export type Peer<Functions extends object> = BirpcReturn<Functions, object>;

/** Offers `own` to the other end. Once the socket has closed, every call rejects. */
export function callsOver<Remote extends object, Own extends object>(
  socket: Socket,
  own: (peer: Peer<Remote>) => Own,
): Peer<Remote> {
  const functions = {};
  const peer = createBirpc<Remote, object>(functions, {
    post: (line) => socket.write(`${line}\n`),
    on: (receive) => createInterface(socket).on('line', receive).on('error', close),
    // A line also ends at these two separators, which JSON leaves as they are.
    serialize: (message) => JSON.stringify(message, withErrors).replace(/[\u2028\u2029]/g, escaped),
    deserialize(line) {
      const message = JSON.parse(line);
      return message.e ? { ...message, e: new Error(message.e.message) } : message;
    },
    timeout: -1,
  });
  function close() {
    peer.$close(new Error('The connection between envhop and its plugin is lost.'));
  }
  socket.on('error', close).on('close', close);
  Object.assign(functions, own(peer));
  return peer;
}

/** Listens at `path` until this process exits, and offers each plugin that connects what `serve` returns. */
export async function servePlugin<Remote extends object>(path: string, serve: (peer: Peer<Remote>) => object) {
  const server = createServer((socket) => callsOver(socket.unref(), serve));
  await once(server.listen(path).unref(), 'listening');
}

/** Looks in `this`, since `value` has been through any `toJSON` that an error has. */
function withErrors(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Error ? { message: original.message } : value;
}

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16)}`;
