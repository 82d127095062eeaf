import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import type { OpenMachine } from '../../../machine/machine.ts';
import type { Reconnector } from '../../../machine/reconnector.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import { DamagedError, type Runtime, type ServedCommand } from '../runtime/runtime.ts';
import type { Started } from '../runtime/starter.ts';

/** A call waits this long for a lost link, so that a short break is not noticed. */
const PATIENCE_MS = 15_000;

interface ConnectionEvents {
  notification: [method: string, params: unknown];
  lost: [reason: Error];
  /** A runtime that had been replaced is gone. */
  commandsLost: [reason: Error, processIds: ReadonlySet<unknown>];
}

/** A runtime in a target, for as long as both last. It outlives lost links, and the removal of the runtime's files. */
export class Connection extends EventEmitter<ConnectionEvents> {
  /** A command or a request stays with the runtime that took it, when another takes over. */
  readonly #owners = new Map<unknown, Runtime>();
  readonly #runtimes = new Set<Runtime>();
  #replacing: Promise<void> | undefined;
  #lostAt = 0;

  constructor(
    readonly reconnector: Reconnector,
    readonly open: OpenMachine,
    public started: Started,
    private readonly startAnother: () => Promise<Started>,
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
    const { runtime } = started;
    this.#runtimes.add(runtime);
    runtime.onNotification = (method, params) => this.emit('notification', method, params);
    void runtime.lost.then((reason) => {
      if (runtime === this.runtime) this.emit('lost', reason);
      else this.emit('commandsLost', reason, new Set(this.#ownedBy(runtime)));
    });
    this.#stopUnused();
  }

  /** Throws unless the link is up, or comes back within `ms`. */
  async awaitLink(ms = PATIENCE_MS): Promise<void> {
    if (!this.reconnector.outage) return;
    if (ms > 0) await Promise.race([this.reconnector.machine(), sleep(ms, undefined, { ref: false })]);
    if (!this.reconnector.outage) return;
    throw new EnvhopError(
      'unreachable',
      `Nothing ran: the link to ${this.reconnector.target.id} is lost, and envhop is reconnecting. Commands that were running go on.`,
    );
  }

  async request(method: string, params: Json): Promise<unknown> {
    const { processId } = params;
    const isLast = method === EXEC_SERVER.processTerminate;
    // Counted from the loss, since Codex looks for files before every turn, and would wait each time.
    if (!isLast) await this.awaitLink(this.#lostAt + PATIENCE_MS - performance.now());
    const runtime = this.#owners.get(processId) ?? (await this.#intactRuntime());
    const key = method === EXEC_SERVER.processStart ? processId : Symbol(method);
    this.#owners.set(key, runtime);
    try {
      const answer = await runtime.request(method, params);
      if (key !== processId) this.#owners.delete(key);
      return answer;
    } catch (error) {
      this.#owners.delete(key);
      if (error instanceof DamagedError) return await this.request(method, params);
      throw error;
    } finally {
      if (isLast) this.#owners.delete(processId);
      this.#stopUnused();
    }
  }

  runningCommands(): ServedCommand[] {
    return [...this.#runtimes].flatMap((runtime) => runtime.runningCommands?.() ?? []);
  }

  async close(): Promise<void> {
    this.reconnector.stop();
    await Promise.all([...this.#runtimes].map((runtime) => runtime.stop()));
  }

  async #intactRuntime(): Promise<Runtime> {
    if (!this.runtime.isDamaged) return this.runtime;
    this.#replacing ??= this.startAnother()
      .then((started) => this.adopt(started))
      .finally(() => {
        this.#replacing = undefined;
      });
    await this.#replacing;
    return this.runtime;
  }

  #stopUnused(): void {
    for (const runtime of this.#runtimes) {
      if (runtime === this.runtime || this.#ownedBy(runtime).length > 0) continue;
      this.#runtimes.delete(runtime);
      void runtime.stop();
    }
  }

  #ownedBy(runtime: Runtime): unknown[] {
    return [...this.#owners].filter(([, owner]) => owner === runtime).map(([key]) => key);
  }
}
