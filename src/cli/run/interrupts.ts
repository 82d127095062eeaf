import { exitOn } from '../signals.ts';

/** Passes a signal to a command. `isRepeated` asks to end one that ignored the first. */
type Forward = (signal: NodeJS.Signals, isRepeated: boolean) => void;

/** What a signal means to the runs of this process, which depends on how far they are. */
export class Interrupts {
  readonly #starting = new AbortController();
  readonly #waiting = new AbortController();
  readonly #running = new Set<Forward>();
  #count = 0;
  #hasRun = false;

  /** Aborts at the first signal, with its name: nothing more is to start. */
  get starting(): AbortSignal {
    return this.#starting.signal;
  }

  /** Aborts when nothing more is to be waited for. What is left stays for `--attach`. */
  get waiting(): AbortSignal {
    return this.#waiting.signal;
  }

  /** Returns the function to call once the command has ended. */
  forwardTo(forward: Forward): () => void {
    this.#running.add(forward);
    this.#hasRun = true;
    return () => void this.#running.delete(forward);
  }

  readonly handle = (signal: NodeJS.Signals): void => {
    // A terminal that closes may hang up twice, and the results must still come home.
    if (signal === 'SIGHUP' && (this.starting.aborted || (this.#hasRun && this.#running.size === 0))) return;
    if (this.waiting.aborted) exitOn(signal);
    this.#starting.abort(signal);
    if (this.#running.size === 0 || ++this.#count > 2) this.#waiting.abort(signal);
    else for (const forward of this.#running) forward(signal, this.#count > 1);
  };
}
