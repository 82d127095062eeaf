import { LOCAL } from '../hops/target.ts';
import { loadPlace, type Place } from '../threads/place.ts';
import { type Origin, Thread } from './thread.ts';

/** The callers of this run. */
export class Threads {
  readonly #threads = new Map<string, Thread>();

  /** `start` is where a thread begins that has no saved place and no parent. Its folder may still be relative. */
  constructor(public start: Place) {}

  find(id: string): Thread | undefined {
    return this.#threads.get(id);
  }

  all(): Thread[] {
    return [...this.#threads.values()];
  }

  /** Returns the thread of this id: where it was left, in this run or an earlier one, or else where its parent is. */
  async meet(id: string, origin: Origin = {}): Promise<Thread> {
    const known = this.#threads.get(id);
    if (known) return known;
    const saved = origin.passing ? undefined : loadPlace(id);
    const place = saved ?? origin.place ?? (origin.parent ?? origin.source)?.place ?? this.start;
    const thread = new Thread(id, place, origin);
    this.#threads.set(id, thread);
    if (saved) return thread;
    thread.invited = origin.parent?.invited ?? false;
    // Woken after a restart, it would otherwise take wherever its parent, or the next run, starts.
    const matters = origin.parent || origin.source || place.target.id !== LOCAL.id;
    if (matters && thread.hasLanded) await thread.settle(place);
    return thread;
  }
}
