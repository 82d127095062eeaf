import { EventEmitter } from 'node:events';
import { EnvhopError } from '../../config/error.ts';
import type { Facts } from '../../link/facts.ts';
import type { Links } from '../../link/links.ts';
import type { Pin } from '../../target/pin.ts';
import type { Target } from '../../target/target.ts';
import { type EnvironmentInfo, ExecServer } from '../runtime/exec-server.ts';
import type { Provisioner } from '../runtime/provisioner.ts';
import { probeSandbox } from '../runtime/sandbox-probe.ts';

export interface Connection {
  readonly server: ExecServer;
  readonly info: EnvironmentInfo;
  readonly facts: Facts;
  readonly identity: string;
  readonly pins: readonly Pin[];
  /** Why Codex's sandbox cannot run there, if it cannot. */
  readonly sandboxProblem: string | undefined;
}

export interface Means {
  readonly links: Links;
  readonly provisioner: Provisioner;
  readonly version: string;
}

interface RemoteEvents {
  /** It connected, or lost its connection. */
  change: [];
  progress: [text: string];
  notification: [method: string, params: unknown];
  lost: [reason: Error];
}

/** The runtime in one target, shared by all threads there. It connects only when asked, never by itself. */
export class Remote extends EventEmitter<RemoteEvents> {
  connection: Connection | undefined;
  /** Why there is no connection, once one was tried. */
  failure: Error | undefined;
  #connecting: Promise<Connection> | undefined;

  constructor(
    readonly target: Target,
    private readonly means: Means,
  ) {
    super();
    this.setMaxListeners(0);
  }

  async connect(): Promise<Connection> {
    if (this.connection) return this.connection;
    this.#connecting ??= this.#connect().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  /** The connection as it stands. Codex's background requests must not retry a login. */
  current(): Connection {
    if (this.connection) return this.connection;
    throw this.failure ?? new EnvhopError(`${this.target.id} is not connected. Call env_switch to enter it.`);
  }

  async close(): Promise<void> {
    await this.connection?.server.stop();
  }

  async #connect(): Promise<Connection> {
    try {
      this.connection = await this.#start();
      this.failure = undefined;
      void this.connection.server.lost.then((reason) => this.#lose(reason));
      return this.connection;
    } catch (error) {
      this.failure = error as Error;
      throw error;
    } finally {
      this.emit('change');
    }
  }

  async #start(): Promise<Connection> {
    const { links, provisioner, version } = this.means;
    const folder = await provisioner.provide(this.target, (text) => this.emit('progress', text));
    const link = links.to(this.target);
    const { facts, identity, pins } = await link.open();
    const { server, info } = await ExecServer.start(link, folder, version);
    const sandboxProblem = await probeSandbox(server.rpc, info.shell.path);
    server.rpc.handlers = { notification: (method, params) => this.emit('notification', method, params) };
    return { server, info, facts, identity, pins, sandboxProblem };
  }

  #lose(reason: Error): void {
    this.connection = undefined;
    this.failure = reason;
    this.emit('lost', reason);
    this.emit('change');
  }
}
