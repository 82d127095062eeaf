import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { socketFolder } from '../../base/folders.ts';
import { dropError } from '../../base/trace.ts';

const RELAY = `const socket = require('node:net').connect(process.argv[1]);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on('end', () => process.stdin.destroy());`;

/**
 * Claude Code talks only to programs that it starts, while threads and links live in this process.
 * Returns the argv of a program whose stdin and stdout are a connection to `serve`.
 */
export async function relayTo(name: string, serve: (socket: Socket) => void): Promise<[string, ...string[]]> {
  const path = join(socketFolder(), name);
  const server = createServer({ allowHalfOpen: true }, (socket) =>
    serve(socket.on('error', dropError('relaying to Claude Code'))),
  );
  await once(server.listen(path).unref(), 'listening');
  return [process.execPath, '-e', RELAY, path];
}
