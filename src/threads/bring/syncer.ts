import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import type { Machine } from '../../machine/machine.ts';
import type { SyncReport } from '../../workspace/report.ts';
import type { Agent, Display } from '../agent.ts';
import type { Entry } from '../entry.ts';
import type { Thread } from '../thread.ts';
import type { KeptCopy } from './kept-copy.ts';
import { holdsOf, progressOn } from './wording.ts';

/** How long a sync that nobody asked for waits for a link. It must not hold up a switch or an exit for longer. */
const CONNECT_MS = 15_000;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 60_000;

export interface SyncOptions {
  readonly signal?: AbortSignal;
  /** Shows progress, for an agent that has no display of its own. */
  readonly note?: (message: string) => void;
}

/** Runs each sync for a thread: with its permission and its mode, and with a word to the person. */
export class Syncer<T extends Thread> {
  readonly #waiting = new Map<KeptCopy, { readonly thread: T; readonly done: Promise<void> }>();
  readonly #retries = new Map<KeptCopy, { readonly timer: NodeJS.Timeout; readonly ms: number }>();
  readonly #stopped = new AbortController();

  constructor(
    private readonly agent: Agent<T>,
    private readonly entry: Entry<T>,
  ) {}

  /** A sync that the caller waits for, and whose failure is the caller's to report. */
  now(thread: T, copy: KeptCopy, machine: Machine, options: SyncOptions): Promise<SyncReport> {
    return copy
      .queue(() => this.#sync(thread, copy, machine, options))
      .catch((error: unknown) => {
        copy.logFailure(thread.id, error);
        throw error;
      });
  }

  /** A sync that happens by itself, and never rejects. Those that wait behind a running one become one. */
  soon(thread: T, copy: KeptCopy): Promise<void> {
    const waiting = this.#waiting.get(copy);
    if (waiting?.thread === thread) return waiting.done;
    const done: Promise<void> = copy.queue(async () => {
      if (this.#waiting.get(copy)?.done === done) this.#waiting.delete(copy);
      await this.#attempt(thread, copy).catch((error: unknown) => this.#failed(thread, copy, error));
    });
    this.#waiting.set(copy, { thread, done });
    return done;
  }

  /** Ends the syncs that are running, which loses nothing, and starts no more. */
  stop(): void {
    this.#stopped.abort(new EnvhopError('cancelled', 'The sync was interrupted.'));
    for (const { timer } of this.#retries.values()) clearTimeout(timer);
  }

  async #attempt(thread: T, copy: KeptCopy): Promise<void> {
    const once = async () => this.#sync(thread, copy, await this.#reach(thread, copy), {});
    // A link that died while it was idle shows that only now.
    await once().catch((error: unknown) => (hasCode(error, 'link-lost') ? once() : Promise.reject(error)));
  }

  async #reach(thread: T, { target }: KeptCopy): Promise<Machine> {
    this.#stopped.signal.throwIfAborted();
    const ended = new AbortController();
    const signal = AbortSignal.any([ended.signal, this.#stopped.signal]);
    const tooLate = sleep(CONNECT_MS, undefined, { signal }).then(() =>
      Promise.reject(new EnvhopError('timed-out', `${target.id} does not answer.`)),
    );
    return Promise.race([this.entry.reachUnasked(thread, target), tooLate]).finally(() => ended.abort());
  }

  async #sync(thread: T, copy: KeptCopy, machine: Machine, { signal, note }: SyncOptions): Promise<SyncReport> {
    const { agent } = this;
    const isReadOnly = agent.isReadOnly?.(thread) ?? false;
    const display: Display = agent.progress?.(thread, copy.target) ?? {
      show: (text) => note?.(`[${copy.target.id}] ${text}`),
      end() {},
    };
    const { end, ...progress } = progressOn(display);
    const signals = AbortSignal.any([this.#stopped.signal, ...(signal ? [signal] : [])]);
    const before = copy.report;
    const report = await copy
      .sync(machine, { thread: thread.id, pull: !isReadOnly, signal: signals, ...progress })
      .finally(end);
    clearTimeout(this.#retries.get(copy)?.timer);
    this.#retries.delete(copy);
    if (before && holdsOf(before) !== holdsOf(report)) agent.withdraw?.(holdsOf(before));
    for (const line of copy.newLines(report, isReadOnly)) agent.tell(thread, line);
    return report;
  }

  #failed(thread: T, copy: KeptCopy, error: unknown): void {
    if (!(error instanceof EnvhopError)) dropError('syncing a workspace')(error);
    // After a resume the person may be about to allow the target again, and nothing there is new.
    if (hasCode(error, 'not-granted') && !copy.report && !copy.mayHaveChanged) return;
    const willRetry = error instanceof EnvhopError && error.retryable && !this.#stopped.signal.aborted;
    if (copy.noteFailure(thread.id, error)) {
      const next = willRetry ? 'Nothing is lost, and envhop tries again.' : 'Nothing is lost.';
      const reason = hasCode(error, 'denied', 'not-granted') ? 'Agents are no longer allowed there.' : messageOf(error);
      this.agent.tell(thread, `Cannot sync the project with ${copy.target.id}. ${reason} ${next}`);
    }
    if (!willRetry) return;
    const last = this.#retries.get(copy);
    clearTimeout(last?.timer);
    const ms = last ? Math.min(last.ms * 2, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
    this.#retries.set(copy, { ms, timer: setTimeout(() => void this.soon(thread, copy), ms).unref() });
  }
}
