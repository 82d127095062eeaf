import { MARK_SECONDS } from './definitions.ts';

const TICK_MS = 250;
/** A mark whose guard never asks, as for a thread that is local, is dropped after this long. */
const KEEP_MS = 3_600_000;

/**
 * Joins the two hooks of a shell call: the guard, and the one that arrives only if the call is remote. Either may come
 * first. Nothing says that a mark will not come, so a call that is bound for `local` is refused only after a wait.
 */
export class Marks {
  readonly #early = new Set<string>();
  readonly #waiting = new Map<string, () => void>();

  mark(call: string): void {
    const arrive = this.#waiting.get(call);
    if (arrive) arrive();
    else {
      this.#early.add(call);
      setTimeout(() => this.#early.delete(call), KEEP_MS).unref();
    }
  }

  /** Waits for as long as Codex tries to deliver the mark. */
  async isRemote(call: string): Promise<boolean> {
    if (this.#early.delete(call)) return true;
    return new Promise((resolve) => {
      // Counted in ticks and not by the clock, so that a stall of envhop's own, with the mark unread, counts as one tick.
      let ticksLeft = (MARK_SECONDS * 1000) / TICK_MS;
      const timer = setInterval(() => --ticksLeft > 0 || settle(false), TICK_MS).unref();
      const settle = (remote: boolean) => {
        clearInterval(timer);
        this.#waiting.delete(call);
        resolve(remote);
      };
      this.#waiting.set(call, () => settle(true));
    });
  }
}
