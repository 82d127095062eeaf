// One ssh connection, on a pair of streams. No port is opened.
import { generateKeyPairSync } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import ssh2, { type Connection, type ServerConfig } from 'ssh2';
import { dropError } from '../base/trace.ts';
import type { Account } from '../machine/account.ts';
import { whenAborted } from './command.ts';
import type { Host } from './host.ts';
import type { ClientLogin } from './login.ts';
import { servePorts } from './ports.ts';
import { serveSession } from './session.ts';
import { emitDroppedRequests } from './ssh2-internals.ts';

export interface ServerOptions extends Pick<Host, 'requireGrant' | 'say'> {
  /** Under way already. The client waits for it as it would for a login. */
  readonly account: Promise<Account>;
  readonly login: ClientLogin;
}

/** How long commands get to be hung up on, and files to be written, once the client has gone. */
const WIND_UP_MS = 5000;

/** Resolves when the client has gone. Rejects if the target cannot be entered, or its link breaks. */
export async function serveConnection(streams: Duplex, options: ServerOptions): Promise<void> {
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const end = () => ending.abort();
  streams.on('end', end).on('close', end).on('error', end);

  const working = new Set<Promise<unknown>>();
  const track = (work: Promise<void>) => {
    const tracked = work.catch(dropError('serving a channel')).finally(() => working.delete(tracked));
    working.add(tracked);
  };
  const { account, login, requireGrant } = options;
  const say = withoutRepeats(options.say);
  const entered = account.then((it): Host => ({ ...it, requireGrant, say, ended: ending.signal }));
  const onConnection = (connection: Connection) => {
    emitDroppedRequests(connection);
    connection.on('error', dropError('speaking ssh')).on('error', end);
    connection.on('authentication', (attempt) => login.authenticate(attempt, entered).catch(dropError('logging in')));
    // This comes before the login is accepted, since that waits for the same promise.
    entered.then((host) => serveChannels(connection, host, track), dropError('entering the target'));
  };
  // ssh2 would drop a client that is suspended. One that is gone closes the streams.
  ssh2.Server.KEEPALIVE_CLIENT_INTERVAL = 0;
  new ssh2.Server(serverConfig(), onConnection).injectSocket(streams as Socket);

  const lost = entered.then(async ({ machine }) => Promise.reject(await (await machine.open()).lost));
  try {
    await Promise.race([lost, whenAborted(ending.signal)]);
  } finally {
    end();
    await Promise.race([Promise.all(working), sleep(WIND_UP_MS, undefined, { ref: false })]);
  }
}

function serveChannels(connection: Connection, host: Host, track: (work: Promise<void>) => void): void {
  connection.on('session', (accept) => serveSession(accept(), host, track));
  servePorts(connection, host);
  connection.on('request', (_, reject) => {
    host.say('ssh -R does not work here: envhop opens no port in a target.');
    reject?.();
  });
}

function withoutRepeats(say: Host['say']): Host['say'] {
  let last = '';
  return (message) => {
    if (message !== last) say(message);
    last = message;
  };
}

function serverConfig(): ServerConfig {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
  return {
    hostKeys: [privateKey.export({ type: 'sec1', format: 'pem' })],
    // OpenSSH says that its output has closed only to a server whose name starts so.
    ident: 'OpenSSH_compatible envhop',
    algorithms: {
      // Without its addon, ssh2 is slow at ChaCha20, which clients prefer.
      cipher: ['aes128-gcm@openssh.com', 'aes256-gcm@openssh.com', 'aes128-ctr', 'aes256-ctr'],
      compress: ['none'],
    },
  };
}
