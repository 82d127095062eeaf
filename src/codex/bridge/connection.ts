import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../config/error.ts';
import type { OpenLink } from '../../link/link.ts';
import type { Watch } from '../../link/watch.ts';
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
    readonly watch: Watch,
    readonly open: OpenLink,
    public started: Started,
  ) {
    super();
    this.adopt(started);
    void watch.ended.then((reason) => this.emit('lost', reason));
    watch.on('change', () => {
      if (watch.outage) this.#lostAt = performance.now();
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
    if (!this.watch.outage) return;
    if (ms > 0) await Promise.race([this.watch.link(), sleep(ms, undefined, { ref: false })]);
    if (!this.watch.outage) return;
    throw new EnvhopError(
      `Nothing ran: the link to ${this.watch.target.id} is lost, and envhop is reconnecting. Commands that were running go on.`,
    );
  }

  async request(method: string, params: Json): Promise<unknown> {
    const { processId } = params;
    const runtime = this.#owners.get(processId) ?? this.runtime;
    if (method === 'process/terminate') this.#owners.delete(processId);
    // Counted from the loss, since Codex looks for files before every turn, and would wait each time.
    else await this.awaitLink(this.#lostAt + PATIENCE_MS - performance.now());
    if (method === 'process/start') this.#owners.set(processId, runtime);
    return runtime.request(method, params);
  }

  async close(): Promise<void> {
    this.watch.stop();
    await this.runtime.stop();
  }
}
