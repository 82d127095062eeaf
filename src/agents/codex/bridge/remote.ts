import { EventEmitter } from 'node:events';
import { setImmediate as nextTick } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import { dropError, traceDropped } from '../../../base/trace.ts';
import type { Target } from '../../../hops/target.ts';
import type { Machines } from '../../../machine/machines.ts';
import { Reconnector } from '../../../machine/reconnector.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Need, Starter } from '../runtime/starter.ts';
import { Connection } from './connection.ts';

export interface Dependencies {
  readonly machines: Machines;
  readonly starter: Starter;
}

interface RemoteEvents {
  /** Its connection came or went. */
  change: [];
  progress: [text: string];
  notification: [method: string, params: unknown];
  /** The commands that are named can be followed no further. By default, that is all. */
  lost: [reason: Error, processIds?: ReadonlySet<unknown>];
}

/** The runtime in one target, shared by all threads there. Once that has ended, only a call starts another. */
export class Remote extends EventEmitter<RemoteEvents> {
  connection: Connection | undefined;
  /** Why there is no connection, once one was tried. */
  failure: Error | undefined;
  #connecting: Promise<void> | undefined;
  #recovering: Promise<unknown> | undefined;

  constructor(
    readonly target: Target,
    private readonly dependencies: Dependencies,
  ) {
    super();
    this.setMaxListeners(0);
  }

  meets(need: Need): boolean {
    return this.connection !== undefined && !(this.connection.started.provisional && need.sandbox);
  }

  async connect(need: Need): Promise<void> {
    while (!this.meets(need)) {
      this.#connecting ??= this.#connect(need).finally(() => {
        this.#connecting = undefined;
      });
      await this.#connecting;
    }
  }

  /** Waits for a while if the link is lost. Afterwards `connection` is either gone or usable. */
  async settle(): Promise<void> {
    const { connection } = this;
    await connection?.awaitLink().catch((error: unknown) => {
      if (this.connection === connection) throw error;
      traceDropped('waiting for a connection that was lost', error);
    });
    await this.#recovering;
  }

  /** The connection as it stands. Codex's background requests must not retry a login. */
  current(): Connection {
    if (this.connection) return this.connection;
    throw (
      this.failure ?? new EnvhopError('unreachable', `${this.target.id} is not connected. Call env_switch to enter it.`)
    );
  }

  async close(): Promise<void> {
    await this.connection?.close();
  }

  async #connect(need: Need): Promise<void> {
    const report = (text: string) => this.emit('progress', text);
    try {
      const { connection } = this;
      if (connection) connection.adopt(await this.dependencies.starter.start(connection.reconnector, need, report));
      else this.connection = await this.#open(need, report);
      this.failure = undefined;
    } catch (error) {
      if (!this.connection) this.failure = error as Error;
      throw error;
    } finally {
      this.emit('change');
    }
  }

  async #open(need: Need, report: (text: string) => void): Promise<Connection> {
    const { machines, starter } = this.dependencies;
    const machine = machines.to(this.target);
    const open = await machine.open();
    const reconnector = new Reconnector(machines, machine, open.identity);
    const started = await starter.start(reconnector, need, report).catch((error: unknown) => {
      reconnector.stop();
      throw error;
    });
    const connection = new Connection(reconnector, open, started, () =>
      starter.start(reconnector, { sandbox: true }, report),
    );
    connection.on('commandsLost', (reason, processIds) => this.emit('lost', reason, processIds));
    connection.on('notification', (method, params) => this.emit('notification', method, params));
    connection.once('lost', (reason) => this.#lose(connection, reason));
    reconnector.on('change', () => {
      if (!reconnector.outage)
        this.#recovering = this.#recover(connection, need).catch(dropError('restarting a runtime'));
      this.emit('change');
    });
    return connection;
  }

  /** An exec-server that is left with nothing to do ends, so after an outage there may be none. */
  async #recover(connection: Connection, need: Need): Promise<void> {
    await connection.request(EXEC_SERVER.environmentStatus, {}).catch(async (error: unknown) => {
      traceDropped('reaching a runtime after an outage', error);
      await nextTick();
      if (!this.connection && !connection.reconnector.outage) await this.connect({ sandbox: need.sandbox });
    });
  }

  #lose(connection: Connection, reason: Error): void {
    this.connection = undefined;
    this.failure = reason;
    void connection.close();
    this.emit('lost', reason);
    this.emit('change');
  }
}
