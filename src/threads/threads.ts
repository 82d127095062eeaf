import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { isLocal, LOCAL } from '../hops/target.ts';
import { ThreadEvents } from './events.ts';
import { Journal } from './journal.ts';
import type { LaunchOptions } from './launch-options.ts';
import { loadPlaces, type Place, type Places } from './place.ts';
import type { Thread, ThreadInit } from './thread.ts';

/** How a thread came to be. */
export interface Origin<T extends Thread> {
  /** Where it starts, unless it is a fork or has been somewhere in an earlier run. */
  readonly place: Place;
  readonly parent?: T;
  /** The places of the thread of which it is a fork. */
  readonly forkOf?: Places;
  readonly name?: string;
  readonly ephemeral?: boolean;
}

/** The threads of this run. */
export class Threads<T extends Thread = Thread> {
  readonly events = new ThreadEvents<T>();
  /** Where the person asked this run to start. Its folder may be relative until that target is reached. */
  start: Place;
  readonly #threads = new Map<string, T>();
  readonly #journals = new Map<string, Journal>();
  readonly #entered = new Set([LOCAL.id]);

  constructor(start: LaunchOptions['start']) {
    const { target = LOCAL, cwd = isLocal(target) ? process.cwd() : '.' } = start ?? {};
    this.start = { target, cwd, identity: '' };
    this.events.listen({ switched: ({ place }) => this.#entered.add(place.target.id) });
  }

  find(id: string): T | undefined {
    return this.#threads.get(id);
  }

  get(id: string): T {
    const thread = this.find(id);
    if (thread) return thread;
    throw new EnvhopError('not-found', `No running thread has the id ${plainLine(id)}.`);
  }

  all(): T[] {
    return [...this.#threads.values()];
  }

  /** The threads that are at work, and the conversations that those are in or that `isShown` picks. */
  live(isShown: (conversation: T) => boolean): T[] {
    const working = this.all().filter(({ turn }) => turn);
    const hasWork = (thread: T) => working.some(({ root }) => root === thread);
    return this.all().filter((thread) => (thread.parent ? thread.turn : isShown(thread) || hasWork(thread)));
  }

  /** The ids of the targets that a thread has been in during this run. */
  targetsEntered(): string[] {
    return [...this.#entered];
  }

  /** Also of a thread that is not open in this run. Throws if its file cannot be read. */
  placesOf(id: string): Places | undefined {
    return this.find(id)?.places ?? loadPlaces(id);
  }

  /** Also of a thread that is not open in this run. */
  journalOf(id: string, ephemeral = false): Journal {
    const journal = this.#journals.get(id) ?? new Journal(ephemeral ? undefined : id);
    this.#journals.set(id, journal);
    return journal;
  }

  /** Adds a thread where an earlier run left it, or else where its origin says. It can be found at once. */
  async add(id: string, origin: Origin<T>, create: (init: ThreadInit<T>) => T): Promise<T> {
    const { parent, forkOf, name, ephemeral = false } = origin;
    const saved = ephemeral ? undefined : loadPlaces(id);
    const { place, earlier } = saved ?? forkOf ?? { place: origin.place, earlier: [] };
    const journal = this.journalOf(id, ephemeral);
    const onTurn: ThreadInit['onTurn'] = (event) => void this.events.emit(event, thread);
    const thread = create({ id, place, earlier, parent, name, ephemeral, journal, onTurn });
    thread.allowedOnce = Boolean(parent?.allowedOnce && parent.isIn(place.target));
    this.#threads.set(id, thread);
    this.#entered.add(place.target.id);
    void this.events.emit('added', thread);
    // Woken after a restart, it would otherwise take wherever its parent is by then, or the next run starts.
    const mustSave = !saved && (parent || forkOf || !isLocal(place.target));
    if (!mustSave || !thread.placeIn(place.target)) return thread;
    await thread.setPlace(place).catch((error: unknown) => {
      // So that its next call fails too, or saves it.
      this.#threads.delete(id);
      throw error;
    });
    return thread;
  }
}
