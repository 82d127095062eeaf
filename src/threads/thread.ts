import type { Target } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { ThreadStatus } from './control-protocol.ts';
import type { Journal } from './journal.ts';
import { isInEndedLease } from './leases/ended.ts';
import { type Place, type Places, savePlaces } from './place.ts';

/** What `Threads` makes a thread from. */
export interface ThreadInit<Parent extends Thread = Thread> extends Places {
  readonly id: string;
  readonly parent: Parent | undefined;
  readonly name: string | undefined;
  readonly ephemeral: boolean;
  readonly journal: Journal;
  onTurn(event: 'turnStarted' | 'turnEnded'): void;
}

/** A conversation or a subagent, of any agent. */
export class Thread {
  readonly id: string;
  /** The thread that started it, for a subagent. */
  readonly parent: Thread | undefined;
  /** What a subagent is called. */
  readonly name: string | undefined;
  /** Nothing could resume it, so nothing of it is kept on disk. */
  readonly ephemeral: boolean;
  readonly journal: Journal;
  /** The person allowed the target that it is in, until it leaves. */
  allowedOnce = false;
  /** Why its calls fail, since the last one did. */
  problem: string | undefined;
  /** To tell the model at the next chance. */
  notice: string | undefined;
  /** How the lease that it waits for is getting on. */
  waitingFor: string | undefined;
  /** What it last used to reach its own target. */
  machine: Machine | undefined;
  turn: { readonly id: string; readonly ended: AbortController } | undefined;
  /** How many of envhop's command and file tools are running for it. */
  toolsRunning = 0;
  #place!: Place;
  readonly #earlier = new Map<string, Place>();
  readonly #onTurn: ThreadInit['onTurn'];

  constructor(init: ThreadInit) {
    this.id = init.id;
    this.parent = init.parent;
    this.name = init.name;
    this.ephemeral = init.ephemeral;
    this.journal = init.journal;
    this.#takePlaces(init);
    this.#onTurn = init.onTurn;
  }

  get place(): Place {
    return this.#place;
  }

  get places(): Places {
    return { place: this.#place, earlier: [...this.#earlier.values()] };
  }

  /** The conversation's own thread. */
  get root(): Thread {
    return this.parent?.root ?? this;
  }

  isIn({ id }: Target): boolean {
    return this.#place.target.id === id;
  }

  /** Where it is or last was in a target. There is no such place until a starting target is first reached. */
  placeIn(target: Target): Place | undefined {
    const place = this.isIn(target) ? this.#place : this.#earlier.get(target.id);
    return place?.cwd.startsWith('/') ? place : undefined;
  }

  /** Changes the folder that it has in a target, or would return to, until the next run. */
  rememberPlace(place: Place): void {
    if (this.isIn(place.target)) this.#place = place;
    else this.#earlier.set(place.target.id, place);
  }

  /** Saved first: after a crash in between, the thread must not come back somewhere that it has left. */
  async setPlace(place: Place): Promise<void> {
    const all = [...this.#earlier.values(), this.placeIn(this.#place.target)];
    const earlier = all.filter((one) => one !== undefined).filter(({ target }) => target.id !== place.target.id);
    if (!this.ephemeral) await savePlaces(this.id, { place, earlier });
    this.#takePlaces({ place, earlier });
  }

  /** Takes back a `setPlace`. That holds for this run even if it cannot be saved. */
  async restorePlaces(places: Places): Promise<void> {
    this.#takePlaces(places);
    if (!this.ephemeral) await savePlaces(this.id, places);
  }

  beginTurn(id: string): void {
    if (this.turn?.id === id) return;
    this.endTurn();
    this.turn = { id, ended: new AbortController() };
    this.#onTurn('turnStarted');
  }

  endTurn(): void {
    const { turn } = this;
    if (!turn) return;
    turn.ended.abort();
    this.turn = undefined;
    this.#onTurn('turnEnded');
  }

  /** The part of its status that is the same under every agent. */
  get summary(): Pick<
    ThreadStatus,
    'id' | 'parent' | 'name' | 'target' | 'cwd' | 'workspace' | 'waitingFor' | 'leaseEnded'
  > {
    const { id, parent, name, waitingFor } = this;
    const { target, cwd, workspace } = this.place;
    const leaseEnded = isInEndedLease(this.place) || undefined;
    return { id, parent: parent?.id, name, target: target.id, cwd, workspace, waitingFor, leaseEnded };
  }

  #takePlaces({ place, earlier }: Places): void {
    this.#place = place;
    this.#earlier.clear();
    for (const one of earlier) this.#earlier.set(one.target.id, one);
  }
}
