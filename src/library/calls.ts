import { EnvhopError, messageOf, reworded } from '../base/error.ts';
import { keepingAlive } from './program.ts';

/** The pending calls of one connection. Each keeps the process alive, can be aborted, and fails only with a code. */
export class Calls {
  readonly #pending = new Map<AbortController, Promise<unknown>>();
  #isClosed = false;

  constructor(private readonly targetId: string) {}

  /** `work` must end soon after its signal aborts. That signal's reason is an `EnvhopError`. */
  async start<Result>(given: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.#isClosed) throw new EnvhopError('cancelled', `The connection to ${this.targetId} is closed.`);
    if (given?.aborted) throw this.#aborted(given.reason);
    const call = new AbortController();
    const abort = () => call.abort(this.#aborted(given?.reason));
    // Node prints a warning at the eleventh listener on one signal, and a script may give one to a hundred calls.
    const own = given && AbortSignal.any([given]);
    own?.addEventListener('abort', abort);
    const done = keepingAlive(work(call.signal));
    this.#pending.set(call, done);
    try {
      return await done;
    } catch (error) {
      throw withCode(call.signal.aborted && !(error instanceof EnvhopError) ? call.signal.reason : error);
    } finally {
      own?.removeEventListener('abort', abort);
      this.#pending.delete(call);
    }
  }

  /** Aborts all calls, waits for their ends, and refuses later ones. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const reason = new EnvhopError('cancelled', `The connection to ${this.targetId} was closed during the call.`);
    for (const call of this.#pending.keys()) call.abort(reason);
    await Promise.allSettled(this.#pending.values());
  }

  #aborted(cause: unknown): EnvhopError {
    return cause instanceof Error && cause.name === 'TimeoutError'
      ? new EnvhopError('timed-out', `The call in ${this.targetId} reached its time limit.`, { cause })
      : new EnvhopError('cancelled', `The call in ${this.targetId} was aborted.`, { cause });
  }
}

export const withCode = (error: unknown): EnvhopError =>
  error instanceof EnvhopError ? error : reworded(error, messageOf(error));
