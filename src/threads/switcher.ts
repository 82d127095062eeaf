import pLimit, { type LimitFunction } from 'p-limit';
import { EnvhopError, messageOf } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { dropError } from '../base/trace.ts';
import { isLocal, type Target } from '../hops/target.ts';
import type { LeaseRequest } from '../leases/plan.ts';
import type { Machine, OpenMachine } from '../machine/machine.ts';
import { record } from '../policy/audit.ts';
import { type Agent, AnswersPending, type Ask } from './agent.ts';
import { folderInCopy } from './bring/arrival.ts';
import type { Workspaces } from './bring/workspaces.ts';
import type { Environments } from './commands/environments.ts';
import type { TargetDefaults } from './commands/target-defaults.ts';
import type { Entry, PermitOptions } from './entry.ts';
import type { Moved, ThreadEvents } from './events.ts';
import type { Leases } from './leases/leases.ts';
import { notesAbout, prepareNotes } from './notes.ts';
import { isReplaced, leasePart, type Place, type Places } from './place.ts';
import type { Thread } from './thread.ts';

export interface Move {
  readonly target: Target;
  /** By default, where the thread last was in that target. */
  readonly cwd?: string;
  /** Takes the conversation's project along. A relative `cwd` then starts in its copy. */
  readonly bring?: boolean;
  /** Shell text to run there first. By default, the thread keeps the setup that it last had in that target. */
  readonly setup?: string;
  /** Creates this lease in `target`, and enters that instead. */
  readonly lease?: LeaseRequest;
  /** For a client that soon gives up on a call: how long to wait for the lease. */
  readonly leaseWaitMs?: number;
  /** The person's own move needs no grant, though a denial holds. */
  readonly byPerson?: boolean;
  readonly ask?: Ask;
  /** Shows progress through the call that waits for the move. */
  readonly note?: (message: string) => void;
  /** Ends the move if it has not taken effect yet, as the end of the thread's turn does. An install goes on. */
  readonly signal?: AbortSignal;
}

/** Moves threads between targets. */
export class Switcher<T extends Thread = Thread> {
  readonly #queues = new WeakMap<T, LimitFunction>();
  readonly #pending = new WeakMap<T, Promise<unknown>>();

  constructor(
    private readonly agent: Agent<T>,
    private readonly entry: Entry<T>,
    private readonly events: ThreadEvents<T>,
    private readonly workspaces: Workspaces<T>,
    private readonly environments: Environments<T>,
    private readonly defaults: TargetDefaults,
    private readonly leases: Leases<T>,
  ) {}

  /** A failed move changes nothing. Resolves with what the person and the model must know about the new place. */
  move(thread: T, move: Move): Promise<string[]> {
    const queue = this.#queues.get(thread) ?? pLimit(1);
    this.#queues.set(thread, queue);
    const signals = [move.signal, move.byPerson ? undefined : thread.turn?.ended.signal];
    const signal = AbortSignal.any(signals.filter((one) => one !== undefined));
    const { lease } = move;
    const switchTo = (target: Target) => this.#logged(thread, { ...move, target, signal });
    const run = () => (lease ? this.leases.enter(thread, { ...move, lease, signal }, switchTo) : switchTo(move.target));
    const moved = queue(run).finally(() => {
      if (this.#pending.get(thread) === moved) this.#pending.delete(thread);
    });
    this.#pending.set(thread, moved);
    return moved;
  }

  /** Returns the move that a call sent behind it must wait for. It rejects if that fails. */
  pending(thread: T): Promise<unknown> | undefined {
    return this.#pending.get(thread);
  }

  /** Puts a thread in the place where the person started this run, which was checked at the launch. */
  async moveToStart(thread: T, start: Place): Promise<void> {
    const from = thread.place;
    await thread.setPlace(withSetupOf({}, thread, start));
    await this.#announce(thread, { from, byPerson: true, notes: [] });
  }

  async #logged(thread: T, move: Move): Promise<string[]> {
    const from = thread.place;
    const [detail, decision] = [`from ${from.target.id}`, move.byPerson ? 'by the person' : undefined];
    const event = { thread: thread.id, target: move.target.id, action: 'switch', detail, decision } as const;
    const notes = await this.#move(thread, move).catch((error: unknown) => {
      if (!(error instanceof AnswersPending)) record({ ...event, result: messageOf(error).split('\n', 1)[0] });
      throw error;
    });
    record({ ...event, result: `in ${thread.place.cwd}` });
    await this.#announce(thread, { from, byPerson: move.byPerson ?? false, notes });
    return [...notes, ...((await this.agent.notesOnSwitch?.(thread, from)) ?? [])];
  }

  async #move(thread: T, move: Move): Promise<string[]> {
    const { target, ask, signal } = move;
    const project = move.bring ? await this.workspaces.prepare(thread, target, ask) : undefined;
    const permit = () => this.#permit(thread, move, { ask, describe: project?.describe });
    const { machine, open, once } = await this.entry.open(thread, target, permit);
    prepareNotes(machine);
    // First, so that the next target gets what was done in this one.
    if (!thread.isIn(target)) await this.workspaces.beforeLeaving(thread);
    const brought = await project?.send(machine, move).catch((error: unknown) => {
      throw signal?.aborted ? interrupted() : error;
    });
    const { notes, ...where } = brought
      ? await folderInCopy(brought, move.cwd, machine)
      : await this.#chooseFolder(thread, move, machine, open);
    if (!isLocal(target)) await this.agent.connect?.(thread, target);
    notes.push(...(await notesAbout(machine)));
    const place = withSetupOf(move, thread, { target, identity: open.identity, ...where, ...leasePart(target) });
    // The person's move may come before the thread's sandbox is known, so there the first command runs the setups.
    if (!move.byPerson) {
      const prepared = this.environments.prepare({ thread, machine, place, signal, ask }, move.setup !== undefined);
      notes.push(
        ...(await prepared.catch((error: unknown) => Promise.reject(signal?.aborted ? interrupted() : error))),
      );
    }
    if (signal?.aborted) throw interrupted();

    const { places, allowedOnce, problem } = thread;
    const before = { allowedOnce, problem, machine: thread.machine };
    const after = { allowedOnce: once || (allowedOnce && thread.isIn(target)), problem: undefined, machine };
    await thread.setPlace(place);
    Object.assign(thread, after);
    try {
      await this.agent.follow?.(thread);
    } catch (error) {
      await this.#undo(thread, places);
      Object.assign(thread, before);
      throw error;
    }
    return notes;
  }

  async #permit(thread: T, { target, byPerson, setup }: Move, options: PermitOptions): Promise<boolean> {
    if (isLocal(target) && setup === undefined) return false;
    if (isLocal(target) && this.agent.hasLocalShell)
      throw new EnvhopError('unsupported', 'A setup is for other targets. In local, put it in front of each command.');
    if (!byPerson) return this.entry.permit(thread, [target], options);
    this.entry.refuseDenied(target);
    return !this.entry.isGranted(target);
  }

  /** A relative folder is looked for where the thread last was in the target, and then where the target starts. */
  async #chooseFolder(thread: T, { target, cwd }: Move, machine: Machine, { identity, facts }: OpenMachine) {
    const landing = (isLocal(target) && this.agent.localFolder?.(thread)) || facts.cwd;
    const fromStart = () => this.defaults.folderAt(machine, landing, cwd ?? '.');
    const known = thread.placeIn(target);
    if (!known || isReplaced(known, identity)) return { cwd: await fromStart(), notes: [] as string[] };
    const { cwd: last, workspace } = known;
    // A project that was brought earlier stays with the thread.
    const kept = workspace && { workspace };
    try {
      return { cwd: await machine.resolveFolder(cwd ?? '.', last), ...kept, notes: [] as string[] };
    } catch (error) {
      if (last === landing || /^[/~]/.test(cwd ?? '') || machine.failure) throw error;
      const notes = cwd === undefined ? [`The earlier folder there, ${plainLine(last)}, is gone.`] : [];
      return { cwd: await fromStart(), ...kept, notes };
    }
  }

  async #undo(thread: T, places: Places): Promise<void> {
    await thread.restorePlaces(places).catch(dropError('saving the place of a thread whose switch failed'));
    await this.agent.follow?.(thread).catch(dropError('undoing a switch'));
  }

  async #announce(thread: T, moved: Moved): Promise<void> {
    const { from } = moved;
    if (!thread.isIn(from.target) || isReplaced(from, thread.place.identity))
      await this.events.emit('left', thread, from);
    await this.events.emit('switched', thread, moved);
  }
}

function withSetupOf({ setup: text }: Pick<Move, 'setup'>, thread: Thread, place: Place): Place {
  const known = thread.placeIn(place.target);
  const earlier = known && !isReplaced(known, place.identity) ? known.setup : undefined;
  const setup = text === undefined ? earlier : { text, cwd: place.cwd };
  return setup ? { ...place, setup } : place;
}

const interrupted = (): EnvhopError => new EnvhopError('cancelled', 'The switch was interrupted.');
