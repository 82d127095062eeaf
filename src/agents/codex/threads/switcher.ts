import { EnvhopError, messageOf } from '../../../base/error.ts';
import { isLocal, type Target } from '../../../hops/target.ts';
import type { Machines } from '../../../machine/machines.ts';
import { record } from '../../../policy/audit.ts';
import type { Place } from '../../../threads/place.ts';
import type { Entry } from './entry.ts';
import { whereabouts } from './reports.ts';
import type { Selection } from './selection.ts';
import type { Thread } from './thread.ts';
import type { Threads } from './threads.ts';

export interface Move {
  readonly target: Target;
  readonly cwd?: string;
  /** The person's own move needs no grant. */
  readonly byPerson?: boolean;
  /** Ends the move if it has not taken effect yet. An install goes on, for the next try. */
  readonly signal?: AbortSignal;
}

/** Moves threads between targets. */
export class Switcher {
  readonly #moves = new WeakMap<Thread, Promise<unknown>>();

  constructor(
    private readonly threads: Threads,
    private readonly entry: Entry,
    private readonly selection: Selection,
    private readonly machines: Machines,
  ) {}

  /** A failed move changes nothing. */
  move(thread: Thread, move: Move): Promise<void> {
    const moved = Promise.allSettled([this.#moves.get(thread)]).then(() => this.#recorded(thread, move));
    this.#moves.set(thread, moved);
    return moved;
  }

  /**
   * Goes back into the saved target after a resume, waiting at most `patience` before the thread has its selection.
   * If that fails the thread stays there all the same, and its calls say why.
   */
  async reenter(thread: Thread, patience: Promise<unknown>, then: () => void): Promise<void> {
    const { place } = thread;
    const checked = this.entry.check(thread).catch(() => {});
    await Promise.race([checked, patience]);
    await this.selection.select(thread, place);
    thread.returning = checked
      .then(() => (thread.selectedBlind && thread.place === place ? this.selection.select(thread, place) : undefined))
      .then(then, then);
  }

  async #recorded(thread: Thread, move: Move): Promise<void> {
    const decision = move.byPerson ? 'by the person' : undefined;
    const event = { thread: thread.id, target: move.target.id, action: 'switch', decision } as const;
    const detail = `from ${thread.place.target.id}`;
    try {
      await this.#move(thread, move);
    } catch (error) {
      record({ ...event, detail, result: messageOf(error) });
      throw error;
    }
    record({ ...event, detail, result: `in ${thread.place.cwd}` });
    if (!move.byPerson) return;
    thread.notice = `The person has moved you. ${whereabouts(thread)}`;
    // What the model is writing at this moment is meant for where it was.
    if (thread.turn) thread.staleStep = 'the person has just moved you here. Send it again, if it is still right.';
  }

  async #move(thread: Thread, { target, cwd, byPerson = false, signal }: Move): Promise<void> {
    const { invited, identity, facts } = await this.entry.admit(thread, target, byPerson);
    const staying = thread.place.target.id === target.id && thread.place.identity === identity;
    const landing = isLocal(target) ? thread.conversation.home.cwd : facts.cwd;
    const base = staying && cwd !== undefined ? thread.place.cwd : landing;
    const place: Place = { target, identity, cwd: await this.machines.to(target).resolveFolder(cwd ?? '.', base) };
    if (!isLocal(target)) await this.entry.connectFor(thread, target);
    if (signal?.aborted) throw new EnvhopError('The switch was interrupted.');

    const before = { place: thread.place, invited: thread.invited };
    // Saved first: after a crash in between, a resume must not put the thread somewhere that it has left.
    await this.threads.save(thread, place);
    Object.assign(thread, { place, invited, hasMoved: true, problem: undefined });
    try {
      await this.selection.select(thread, place);
    } catch (error) {
      Object.assign(thread, before);
      await Promise.allSettled([this.threads.save(thread), this.selection.select(thread, before.place)]);
      throw error;
    }
  }
}
