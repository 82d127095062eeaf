import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import type { Lease } from '../../leases/records.ts';

export interface CreationOptions {
  readonly signal: AbortSignal;
  onProgress(text: string): void;
}

/** A lease that a thread has asked for and not entered yet. It goes on between the calls that wait for it. */
export class Creation {
  /** What it waits for, in a short sentence. */
  progress = 'Creating the lease';
  /** There once it runs. */
  lease: Lease | undefined;
  readonly done: Promise<Lease>;
  readonly #stopped = new AbortController();
  #show: ((text: string) => void) | undefined;

  /** `prepare` is slow work in the new lease, which the switch will do again, and report, if it fails here. */
  constructor(
    create: (options: CreationOptions) => Promise<Lease>,
    prepare?: (lease: Lease, options: CreationOptions) => Promise<unknown>,
  ) {
    const onProgress = (text: string) => {
      this.progress = text;
      this.#show?.(text);
    };
    const options = { signal: this.#stopped.signal, onProgress };
    this.done = create(options).then(async (lease) => {
      this.lease = lease;
      await prepare?.(lease, options).catch(dropError('preparing a new lease'));
      return lease;
    });
    this.done.catch(dropError('creating a lease'));
  }

  /** Returns nothing if it is not ready after `ms`, or once `signal` is aborted. */
  async wait(ms: number, signal: AbortSignal, show: (text: string) => void): Promise<Lease | undefined> {
    const ended = new AbortController();
    const gaveUp = sleep(ms, undefined, { signal: AbortSignal.any([signal, ended.signal]) }).catch(() => undefined);
    this.#show = show;
    show(this.progress);
    try {
      return await Promise.race([this.done, gaveUp]);
    } finally {
      this.#show = undefined;
      ended.abort();
    }
  }

  /** Returns the lease if it was made all the same, and so is the caller's to remove. */
  async stop(): Promise<Lease | undefined> {
    this.#stopped.abort(new EnvhopError('cancelled', 'The request for a lease was withdrawn.'));
    return this.done.catch((error: unknown) => {
      if (error instanceof EnvhopError && error.code === 'link-lost') throw error;
      return undefined;
    });
  }
}
