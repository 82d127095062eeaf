import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { hasCode, messageOf } from '../../../base/error.ts';
import { dropError } from '../../../base/trace.ts';
import { Refusal, type Sockets } from './sockets.ts';

const OPTIONS = { allowHalfOpen: true, noDelay: true };

/** The sockets of `local` are this process's own. */
export const thisMachine: Sockets = {
  async connect(host, port) {
    const socket = connect({ host, port, ...OPTIONS });
    await once(socket, 'connect').catch(refuse);
    return quiet(socket);
  },

  async listen(host, port, onConnection) {
    // A Mac lets a listener on loopback take the callers of one that is on every address.
    const other = process.platform === 'darwin' && (await this.connect(host, port).catch(() => undefined));
    if (other) {
      other.destroy();
      throw new Refusal('taken');
    }
    const server = createServer(OPTIONS, (socket) => onConnection(quiet(socket)));
    await once(server.listen({ host, port }), 'listening').catch(refuse);
    server.on('error', dropError('accepting a connection'));
    return () => void server.close();
  },

  ended: new Promise(() => {}),
};

const quiet = (socket: Socket): Socket => socket.on('error', dropError('carrying a connection'));

function refuse(error: unknown): never {
  if (hasCode(error, 'EACCES')) throw new Refusal('other', 'Permission denied');
  const kind = hasCode(error, 'ECONNREFUSED') ? 'refused' : hasCode(error, 'EADDRINUSE') ? 'taken' : 'other';
  throw new Refusal(kind, messageOf(error));
}
