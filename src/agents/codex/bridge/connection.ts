import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import type { OpenMachine } from '../../../machine/machine.ts';
import type { Reconnector } from '../../../machine/reconnector.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Started } from '../runtime/starter.ts';

/** A call waits this long for a lost link, so that a short break is not noticed. */
const PATIENCE_MS = 15_000;

/** A runtime in a target, for as long as both last. It outlives lost links. */
export class Connection extends EventEmitter<{ notification: [method: string, params: unknown]; lost: [Error] }> {
  /** A command stays with the runtime that started it, when another takes over. */
  readonly #owners = new Map<unknown, Runtime>();
  #lostAt = 0;

  constructor(
    readonly reconnector: Reconnector,
    readonly open: OpenMachine,
    public started: Started,
  ) {
    super();
    this.adopt(started);
    void reconnector.ended.then((reason) => this.emit('lost', reason));
    reconnector.on('change', () => {
      if (reconnector.outage) this.#lostAt = performance.now();
    });
  }

  get runtime(): Runtime {
    return this.started.runtime;
  }

  get sandboxProblem(): string | undefined {
    return this.started.sandboxProblem;
  }

  adopt(started: Started): void {
    this.started = started;
    started.runtime.onNotification = (method, params) => this.emit('notification', method, params);
    void started.runtime.lost.then((reason) => this.emit('lost', reason));
  }

  /** Throws unless the link is up, or comes back within `ms`. */
  async awaitLink(ms = PATIENCE_MS): Promise<void> {
    if (!this.reconnector.outage) return;
    if (ms > 0) await Promise.race([this.reconnector.machine(), sleep(ms, undefined, { ref: false })]);
    if (!this.reconnector.outage) return;
    throw new EnvhopError(
      `Nothing ran: the link to ${this.reconnector.target.id} is lost, and envhop is reconnecting. Commands that were running go on.`,
    );
  }

  async request(method: string, params: Json): Promise<unknown> {
    const { processId } = params;
    const runtime = this.#owners.get(processId) ?? this.runtime;
    if (method === EXEC_SERVER.processTerminate) this.#owners.delete(processId);
    // Counted from the loss, since Codex looks for files before every turn, and would wait each time.
    else await this.awaitLink(this.#lostAt + PATIENCE_MS - performance.now());
    if (method === EXEC_SERVER.processStart) this.#owners.set(processId, runtime);
    return runtime.request(method, params);
  }

  async close(): Promise<void> {
    this.reconnector.stop();
    await this.runtime.stop();
  }
}
