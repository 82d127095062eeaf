import { EventEmitter } from 'node:events';
import { EnvhopError } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import type { Machine, OpenMachine } from './machine.ts';
import { HopError, LinkLostError } from './machine.ts';
import type { Machines } from './machines.ts';
import { throughOutages } from './outages.ts';

/** How long a request that was on its way waits for the link to come back. */
const PATIENCE_MS = 60_000;

/** Keeps a link to one target: it notices a loss and reconnects, until the target refuses or has been replaced. */
export class Reconnector extends EventEmitter<{ change: [] }> {
  /** Set while it is reconnecting. */
  outage: EnvhopError | undefined;
  /** Settles with the reason when it has given up. */
  readonly ended: Promise<Error>;
  readonly target: Target;
  readonly #stopping = new AbortController();
  readonly #waiting = new Set<(reason: Error) => void>();
  #machine: Promise<Machine>;

  constructor(
    private readonly machines: Machines,
    machine: Machine,
    readonly identity: string,
  ) {
    super();
    this.target = machine.target;
    this.#machine = Promise.resolve(machine);
    this.ended = this.#follow().catch((error: Error) => error);
  }

  /** Waits out an outage. */
  machine(): Promise<Machine> {
    return this.#machine;
  }

  /** Repeats `attempt` after each outage that breaks it, so it must be safe to repeat. */
  async retry<Result>(attempt: (machine: Machine) => Promise<Result>): Promise<Result> {
    for (;;) {
      const machine = await this.#machine;
      try {
        return await attempt(machine);
      } catch (error) {
        // A side stream may break a moment before the shell does.
        if (error instanceof LinkLostError || error instanceof HopError)
          await machine.ping().catch(dropError('pinging after a broken stream'));
        if (!machine.failure) throw error;
      }
    }
  }

  /** Fails if an outage keeps the caller waiting for over a minute. */
  withOutageLimit<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      work.then(resolve, reject).finally(() => this.#waiting.delete(reject));
    });
  }

  /** `retry`, for a caller that cannot wait for ever. Once it has been told of a failure, nothing more is tried. */
  retryWithinLimit<Result>(attempt: (machine: Machine) => Promise<Result>): Promise<Result> {
    const waiting = new AbortController();
    const unlessAbandoned = (machine: Machine) => {
      waiting.signal.throwIfAborted();
      return attempt(machine);
    };
    return this.withOutageLimit(this.retry(unlessAbandoned)).finally(() => waiting.abort());
  }

  stop(): void {
    this.#stopping.abort(new LinkLostError(this.target));
  }

  async #follow(): Promise<never> {
    for (let { lost } = await (await this.#machine).open(); ; ) {
      const outage = await lost;
      this.outage = outage;
      // Whoever waited for the machine must find the outage over.
      this.#machine = this.#reconnect().then((back) => {
        this.outage = undefined;
        lost = back.lost;
        return back.machine;
      });
      this.emit('change');
      const timer = setInterval(() => {
        for (const reject of this.#waiting) reject(outage);
      }, PATIENCE_MS);
      try {
        await this.#machine;
      } finally {
        clearInterval(timer);
      }
      this.emit('change');
    }
  }

  #reconnect(): Promise<{ machine: Machine; lost: OpenMachine['lost'] }> {
    const { signal } = this.#stopping;
    const attempt = async () => {
      signal.throwIfAborted();
      const machine = this.machines.to(this.target);
      const { identity, lost } = await machine.open();
      if (identity !== this.identity)
        throw new EnvhopError('replaced', `${this.target.id} was recreated, and what ran in the old one is gone.`);
      // What broke the link may have cut a change short, and no command may see half of it.
      await machine.recoverChanges();
      return { machine, lost };
    };
    return throughOutages(attempt, { deadline: () => Infinity, signal });
  }
}
