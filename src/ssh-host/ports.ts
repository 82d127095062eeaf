// The connections of `ssh -L`, `-D`, `-W` and `-J`. ssh itself listens, and asks for each by its address.
import type { Duplex } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Connection, ServerChannel } from 'ssh2';
import { messageOf } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { record } from '../policy/audit.ts';
import { type Host, requireGrantFor } from './host.ts';
import { Output } from './output.ts';

export function servePorts(connection: Connection, host: Host): void {
  const { machine } = host;
  // A page makes dozens of connections, so each address is logged once.
  const logged = new Set<string>();

  async function connect(address: string, port: number): Promise<Duplex> {
    const event = { action: 'forward', detail: `ssh to port ${port} of ${address}` } as const;
    await requireGrantFor(host, event);
    if (!logged.has(event.detail)) record({ ...event, target: machine.target.id });
    logged.add(event.detail);
    return machine.connect({ host: address, port }, host.ended);
  }

  connection.on('tcpip', (accept, reject, { destIP, destPort }) => {
    connect(destIP, destPort)
      .then(
        (socket) => carry(socket, accept()),
        (error) => {
          // ssh2 cannot give the client a reason.
          if (!host.ended.aborted) host.say(messageOf(error));
          reject();
        },
      )
      .catch(dropError('carrying a connection'));
  });
}

/** Each direction ends by itself. A channel's own `end` would close both. */
async function carry(socket: Duplex, channel: ServerChannel): Promise<void> {
  const closing = new AbortController();
  const output = new Output(channel, closing.signal);
  const sent = finished(socket, { readable: false }).catch(dropError('sending to a port'));
  channel.once('close', () => {
    closing.abort();
    void sent.then(() => socket.destroy());
  });
  channel.pipe(socket);
  try {
    for await (const bytes of socket.iterator({ destroyOnReturn: false })) await output.toStdout(bytes);
    channel.eof();
    await sent;
  } finally {
    channel.close();
  }
}
