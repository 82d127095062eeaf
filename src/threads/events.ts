import { dropError } from '../base/trace.ts';
import type { Place } from './place.ts';
import type { Thread } from './thread.ts';

export interface Moved {
  readonly from: Place;
  readonly byPerson: boolean;
  /** What the model must know about the new place. */
  readonly notes: readonly string[];
}

interface Events<T> {
  /** It is new to this run, though it may be resumed from an earlier one. */
  added: [thread: T];
  /** The thread has moved, to another target or only to another folder. The switch waits for its listeners. */
  switched: [thread: T, move: Moved];
  /** It is no longer in that target. Comes just before `switched`. */
  left: [thread: T, place: Place];
  /** A plain MCP client says nothing of turns. */
  turnStarted: [thread: T];
  turnEnded: [thread: T];
  /** envhop is about to exit, and its links are still open. */
  closing: [];
}

export type Listener<T> = { readonly [Name in keyof Events<T>]?: (...args: Events<T>[Name]) => unknown };

/** What happens to threads, under every agent. A listener cannot undo it, so its failure is only traced. */
export class ThreadEvents<T extends Thread = Thread> {
  readonly #listeners: Listener<T>[] = [];
  readonly #running = new Set<Promise<unknown>>();

  listen(listener: Listener<T>): void {
    this.#listeners.push(listener);
  }

  /** Calls the listeners at once, in the order in which they were added, and resolves when all have finished. */
  async emit<Name extends keyof Events<T>>(name: Name, ...args: Events<T>[Name]): Promise<void> {
    const tell = async (listener: Listener<T>) => listener[name]?.(...args);
    const running = Promise.all(this.#listeners.map((one) => tell(one).catch(dropError(`a listener for ${name}`))));
    this.#running.add(running);
    await running;
    this.#running.delete(running);
  }

  /** Resolves when the listeners that are at work now have finished. */
  async idle(): Promise<void> {
    await Promise.all(this.#running);
  }
}
