import { EventEmitter } from 'node:events';
import { EnvhopError } from '../base/error.ts';
import type { Target } from '../hops/target.ts';
import { HopError, LinkLostError } from '../link/errors.ts';
import type { Link } from '../link/link.ts';
import type { Links } from '../link/links.ts';
import { throughOutages } from './outages.ts';

/** How long a request that was on its way waits for the link to come back. */
const PATIENCE_MS = 60_000;

/** Keeps a link to one target: it notices a loss and reconnects, until the target refuses or has been replaced. */
export class Reconnector extends EventEmitter<{ change: [] }> {
  /** Set while it is reconnecting. */
  outage: LinkLostError | undefined;
  /** Settles with the reason when it has given up. */
  readonly ended: Promise<Error>;
  readonly target: Target;
  readonly #stopping = new AbortController();
  readonly #waiting = new Set<(reason: Error) => void>();
  #link: Promise<Link>;

  constructor(
    private readonly links: Links,
    link: Link,
    private readonly identity: string,
  ) {
    super();
    this.target = link.target;
    this.#link = Promise.resolve(link);
    this.ended = this.#follow().catch((error: Error) => error);
  }

  /** Waits out an outage. */
  link(): Promise<Link> {
    return this.#link;
  }

  /** Repeats `attempt` after each outage that breaks it, so it must be safe to repeat. */
  async retry<Result>(attempt: (link: Link) => Promise<Result>): Promise<Result> {
    for (;;) {
      const link = await this.#link;
      try {
        return await attempt(link);
      } catch (error) {
        // A side stream may break a moment before the shell does.
        if (error instanceof LinkLostError || error instanceof HopError) await link.run(':').catch(() => {});
        if (!link.failure) throw error;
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

  /** `through`, for a caller that cannot wait for ever. Once it has been told of a failure, nothing more is tried. */
  retryWithinLimit<Result>(attempt: (link: Link) => Promise<Result>): Promise<Result> {
    const waiting = new AbortController();
    const unlessAbandoned = (link: Link) => {
      waiting.signal.throwIfAborted();
      return attempt(link);
    };
    return this.withOutageLimit(this.retry(unlessAbandoned)).finally(() => waiting.abort());
  }

  stop(): void {
    this.#stopping.abort(new LinkLostError(this.target));
  }

  async #follow(): Promise<never> {
    for (let { shell } = await (await this.#link).open(); ; ) {
      const outage = await shell.lost;
      this.outage = outage;
      this.#link = this.#reconnect();
      this.emit('change');
      const timer = setInterval(() => {
        for (const reject of this.#waiting) reject(outage);
      }, PATIENCE_MS);
      try {
        ({ shell } = await (await this.#link).open());
      } finally {
        clearInterval(timer);
      }
      this.outage = undefined;
      this.emit('change');
    }
  }

  #reconnect(): Promise<Link> {
    const { signal } = this.#stopping;
    const attempt = async () => {
      signal.throwIfAborted();
      const link = this.links.to(this.target);
      if ((await link.open()).identity === this.identity) return link;
      throw new EnvhopError(`${this.target.id} was recreated, and what ran in the old one is gone.`);
    };
    return throughOutages(attempt, { deadline: () => Infinity, signal });
  }
}
