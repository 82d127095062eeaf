import { once } from 'node:events';
import { connect as connectHere } from 'node:net';
import type { Duplex } from 'node:stream';
import { EnvhopError, hasCode, messageOf } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { Link } from '../../../link/link.ts';
import { type Address, isPort, type Listener, LOOPBACK } from '../../ports.ts';
import { Refusal } from './multiplexer.ts';
import { Relay } from './relay.ts';
import { SshChannels } from './ssh-channels.ts';

/** Nothing that a relay could take for an option, or for more than one word. */
const HOST = /^[\w:][\w.:%-]{0,252}$/;

/** The ports of one link's target. It takes ssh's own channels where it can, and else a relay. */
export class Ports {
  #channels: Promise<SshChannels | undefined> | undefined;
  #relay: Promise<Relay> | undefined;
  /** Ports that last answered on ::1. */
  readonly #onIpv6 = new Set<number>();
  /** Addresses to which the ssh server forwards nothing. */
  readonly #prohibited = new Set<string>();

  constructor(private readonly link: Link) {}

  async connect({ host = 'localhost', port }: Address, signal?: AbortSignal): Promise<Duplex> {
    const { id } = this.link.target;
    if (!HOST.test(host) || !isPort(port))
      throw new EnvhopError('invalid-input', `${plainLine(`${host}:${port}`, 80)} is not a host and a port.`);
    signal?.throwIfAborted();
    try {
      return await unlessAborted(host === 'localhost' ? this.#toLoopback(port) : this.#to(host, port), signal);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const place = host === 'localhost' ? `port ${port}` : `port ${port} of ${host}`;
      if (error.kind === 'refused') throw new EnvhopError('not-listening', `Nothing listens on ${place} in ${id}.`);
      throw new EnvhopError('failed', `Cannot connect to ${place} in ${id}: ${error.message}.`);
    }
  }

  /** Always through a relay: with `GatewayPorts yes`, sshd would listen on every address. */
  async listen(port: number, onConnection: (connection: Duplex) => void): Promise<Listener> {
    const relay = await this.#startRelay();
    const outcomes = await Promise.allSettled(LOOPBACK.map((address) => relay.listen(address, port, onConnection)));
    const close = () => {
      for (const outcome of outcomes) if (outcome.status === 'fulfilled') outcome.value();
    };
    // Many containers have no ::1. But a program that holds it would get half of the callers.
    const [ipv4, ipv6] = outcomes.map((outcome) => (outcome.status === 'rejected' ? outcome.reason : undefined));
    const error = ipv4 ?? (ipv6?.kind === 'taken' ? ipv6 : undefined);
    if (!error) return { close, lost: relay.ended };
    close();
    if (!(error instanceof Refusal)) throw error;
    const { id } = this.link.target;
    if (error.kind === 'taken') throw new EnvhopError('conflict', `Port ${port} is taken in ${id}.`);
    throw new EnvhopError('failed', `Cannot listen on port ${port} in ${id}: ${error.message}.`);
  }

  async #toLoopback(port: number): Promise<Duplex> {
    const refusals = new Map<string, Refusal>();
    for (const address of this.#onIpv6.has(port) ? LOOPBACK.toReversed() : LOOPBACK) {
      try {
        const connection = await this.#to(address, port);
        if (address === '::1') this.#onIpv6.add(port);
        else this.#onIpv6.delete(port);
        return connection;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        refusals.set(address, error);
      }
    }
    // Of ::1 it may only say that there is no such address.
    throw refusals.get('127.0.0.1');
  }

  async #to(host: string, port: number): Promise<Duplex> {
    if (!this.link.hop) return fromThisMachine(host, port);
    const channels = this.#prohibited.has(`${host} ${port}`) ? undefined : await this.#openChannels();
    try {
      if (channels) return await channels.connect(host, port);
    } catch (error) {
      if (!(error instanceof Refusal && error.kind === 'prohibited')) throw error;
      this.#prohibited.add(`${host} ${port}`);
    }
    return (await this.#startRelay()).connect(host, port);
  }

  #openChannels(): Promise<SshChannels | undefined> {
    this.#channels ??= this.link.openControlSocket().then(async (control) => {
      const channels = control && new SshChannels(this.link.target, control);
      return (await channels?.isOffered) ? channels : undefined;
    });
    return this.#channels;
  }

  /** One that has ended, or did not start, is started again at the next need. */
  #startRelay(): Promise<Relay> {
    if (this.#relay) return this.#relay;
    const forget = () => {
      this.#relay = undefined;
    };
    this.#relay = Relay.start(this.link);
    this.#relay.then(({ ended }) => ended).then(forget, forget);
    return this.#relay;
  }
}

async function fromThisMachine(host: string, port: number): Promise<Duplex> {
  const socket = connectHere({ host, port, allowHalfOpen: true, noDelay: true });
  await once(socket, 'connect').catch((error: unknown) => {
    throw new Refusal(hasCode(error, 'ECONNREFUSED') ? 'refused' : 'other', messageOf(error));
  });
  return socket.on('error', dropError('carrying a connection'));
}

function unlessAborted(connecting: Promise<Duplex>, signal: AbortSignal | undefined): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal?.reason);
    signal?.addEventListener('abort', onAbort);
    connecting
      .then((connection) => (signal?.aborted ? connection.destroy() : resolve(connection)), reject)
      .finally(() => signal?.removeEventListener('abort', onAbort));
  });
}
