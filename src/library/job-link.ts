import { EnvhopError, messageOf } from '../base/error.ts';
import type { Job } from '../machine/jobs.ts';
import type { Machine } from '../machine/machine.ts';
import { throughOutages } from '../machine/outages.ts';
import type { JobLink } from '../machine/streamed-job.ts';
import type { Place } from './place.ts';

const PATIENCE_MS = 60_000;

/** A command that goes on while its link is down. `signal` aborts when the call does, or the link stays away. */
export class PatientLink implements JobLink {
  readonly signal: AbortSignal;
  readonly #givingUp = new AbortController();

  constructor(
    private readonly place: Place,
    private current: Machine,
    private readonly job: Job,
    signal: AbortSignal,
  ) {
    this.signal = AbortSignal.any([signal, this.#givingUp.signal]);
  }

  async machine(): Promise<Machine> {
    if (this.current.isConnected) return this.current;
    const { signal } = this;
    const deadline = performance.now() + PATIENCE_MS;
    try {
      this.current = await throughOutages(() => this.place.reach(signal), { deadline: () => deadline, signal });
      return this.current;
    } catch (cause) {
      signal.throwIfAborted();
      if (!(cause instanceof EnvhopError) || cause.code === 'replaced') throw cause;
      const advice = `The command may still be running, as the job ${this.job.id}. Check before repeating it.`;
      const message = `Lost the link to ${this.job.target.id}. ${advice} ${messageOf(cause)}`;
      this.#givingUp.abort(new EnvhopError('link-lost', message, { cause }));
      throw signal.reason;
    }
  }

  retry<Result>(attempt: (machine: Machine) => Promise<Result>): Promise<Result> {
    const options = { deadline: () => Infinity, signal: this.signal };
    return this.outcomeOf(throughOutages(async () => attempt(await this.machine()), options));
  }

  /** Work that `signal` has stopped rejects with the reason for that. */
  outcomeOf<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error: unknown) => {
      this.signal.throwIfAborted();
      throw error;
    });
  }
}
