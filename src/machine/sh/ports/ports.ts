import type { Duplex } from 'node:stream';
import { EnvhopError, hasCode } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import { type Address, isPort, type Listener, LOOPBACK } from '../../ports.ts';
import { ClientForwards } from './client-forwards.ts';
import { listListeners } from './listeners.ts';
import { Relay } from './relay.ts';
import { Refusal, type Sockets } from './sockets.ts';
import { SshChannels } from './ssh-channels.ts';
import { thisMachine } from './this-machine.ts';

/** Nothing that a relay could take for an option, or for more than one word. */
const HOST = /^[\w:][\w.:%-]{0,252}$/;

/** The ports of one link's target. It takes ssh's own channels where it can, else a relay, else the hop's client. */
export class Ports {
  #channels: Promise<SshChannels | undefined> | undefined;
  #relay: Promise<Relay> | undefined;
  #clientForwards: ClientForwards | undefined;
  /** Ports that last answered on ::1. */
  readonly #onIpv6 = new Set<number>();
  /** Addresses to which the ssh server forwards nothing. */
  readonly #prohibited = new Set<string>();

  constructor(private readonly link: Link) {}

  async connect({ host = 'localhost', port }: Address, signal?: AbortSignal): Promise<Duplex> {
    if (!HOST.test(host) || !isPort(port))
      throw new EnvhopError('invalid-input', `${plainLine(`${host}:${port}`, 80)} is not a host and a port.`);
    signal?.throwIfAborted();
    try {
      return await unlessAborted(host === 'localhost' ? this.#toLoopback(port) : this.#to(host, port), signal);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const place = host === 'localhost' ? `port ${port}` : `port ${port} of ${host}`;
      if (error.kind === 'refused')
        throw new EnvhopError('not-listening', `Nothing listens on ${place} ${this.#where}.`);
      throw new EnvhopError('failed', `Cannot connect to ${place} ${this.#where}: ${error.message}.`);
    }
  }

  /** Always through a relay: with `GatewayPorts yes`, sshd would listen on every address. */
  async listen(port: number, onConnection: (connection: Duplex) => void): Promise<Listener> {
    const sockets = await this.#sockets();
    const outcomes = await Promise.allSettled(LOOPBACK.map((address) => sockets.listen(address, port, onConnection)));
    const close = () => {
      for (const outcome of outcomes) if (outcome.status === 'fulfilled') outcome.value();
    };
    // Many containers have no ::1. But a program that holds it would get half of the callers.
    const [ipv4, ipv6] = outcomes.map((outcome) => (outcome.status === 'rejected' ? outcome.reason : undefined));
    const error = ipv4 ?? (ipv6?.kind === 'taken' ? ipv6 : undefined);
    if (!error) return { close, lost: sockets.ended };
    close();
    if (!(error instanceof Refusal)) throw error;
    if (error.kind === 'taken') throw new EnvhopError('conflict', `Port ${port} is taken ${this.#where}.`);
    const code = error.message === 'Permission denied' ? 'no-permission' : 'failed';
    throw new EnvhopError(code, `Cannot listen on port ${port} ${this.#where}: ${error.message}.`);
  }

  async prepare(): Promise<void> {
    if (!(await this.#openChannels())) await this.#withoutChannels();
  }

  /** A server may take only one caller, as a debugger does, so it is called only where there is no other way to know. */
  async isListening(port: number): Promise<boolean> {
    const listed = await listListeners(this.link);
    if (listed) return listed.ports.includes(port);
    try {
      (await this.connect({ port })).destroy();
      return true;
    } catch (error) {
      if (hasCode(error, 'not-listening')) return false;
      throw error;
    }
  }

  get #where(): string {
    return this.link.hop ? `in ${this.link.target.id}` : 'on this machine';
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
    const channels = this.#prohibited.has(`${host} ${port}`) ? undefined : await this.#openChannels();
    try {
      if (channels) return await channels.connect(host, port);
    } catch (error) {
      if (!(error instanceof Refusal && error.kind === 'prohibited')) throw error;
      this.#prohibited.add(`${host} ${port}`);
    }
    return (await this.#withoutChannels()).connect(host, port);
  }

  async #withoutChannels(): Promise<Pick<Sockets, 'connect'>> {
    try {
      return this.#clientForwards ?? (await this.#sockets());
    } catch (error) {
      if (hasCode(error, 'missing-program')) this.#clientForwards ??= ClientForwards.of(this.link);
      if (this.#clientForwards) return this.#clientForwards;
      throw error;
    }
  }

  #openChannels(): Promise<SshChannels | undefined> {
    this.#channels ??= this.link.openControlSocket().then(async (control) => {
      const channels = control && new SshChannels(this.link.target, control);
      return (await channels?.isOffered) ? channels : undefined;
    });
    return this.#channels;
  }

  /** A relay that has ended, or did not start, is started again at the next need. */
  #sockets(): Promise<Sockets> {
    if (!this.link.hop) return Promise.resolve(thisMachine);
    if (this.#relay) return this.#relay;
    const forget = () => {
      this.#relay = undefined;
    };
    this.#relay = Relay.start(this.link);
    this.#relay.then(({ ended }) => ended).then(forget, forget);
    return this.#relay;
  }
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
