import { isLocal } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { ThreadStatus } from '../threads/control.ts';
import { Journal } from '../threads/journal.ts';
import { type Place, savePlace } from '../threads/place.ts';

export interface Origin {
  readonly parent?: Thread;
  /** The thread of which it is a fork. */
  readonly source?: Thread;
  /** Where its parent was when it started it. */
  readonly place?: Place;
  /** What a subagent is called. */
  readonly name?: string;
  /** It has no id that would find it again, so nothing is kept on disk. */
  readonly passing?: boolean;
}

/** A caller of the tools. */
export class Thread {
  /** The person said yes to this one visit. */
  invited = false;
  /** Why its calls fail, since the last one did. */
  problem: string | undefined;
  /** The person has moved it, and its model does not know yet. */
  movedUnawares = false;
  /** The link that its last call in its own target used. */
  machine: Machine | undefined;
  calls = 0;
  /** Where it last was in each target. */
  readonly visited = new Map<string, Place>();
  readonly journal: Journal;

  constructor(
    readonly id: string,
    public place: Place,
    readonly origin: Origin,
  ) {
    this.journal = new Journal(origin.passing ? undefined : id);
    if (this.hasLanded) this.visited.set(place.target.id, place);
  }

  /** False until the target that it starts in is first reached, which shows its folder there. */
  get hasLanded(): boolean {
    return this.place.cwd.startsWith('/');
  }

  /** Saved first: after a crash in between, the thread must not come back somewhere that it has left. */
  async settle(place: Place): Promise<void> {
    if (!this.origin.passing) await savePlace(this.id, place);
    this.place = place;
    this.visited.set(place.target.id, place);
  }

  get status(): ThreadStatus {
    const { id, place, origin, machine } = this;
    const problem = this.problem ?? machine?.failure?.message;
    const health = problem ? 'lost' : machine || isLocal(place.target) ? 'up' : 'connecting';
    const names = { id, parent: origin.parent?.id, name: origin.name };
    return { ...names, target: place.target.id, cwd: place.cwd, link: health, problem, working: this.calls > 0 };
  }
}
