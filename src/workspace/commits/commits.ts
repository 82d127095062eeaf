// The commits of a workspace: the copy's repository follows the local HEAD, and commits made there come home.
// Files travel by the sync alone, so nothing is checked out on either side.
import { mkdirSync } from 'node:fs';
import { hasCode, messageOf } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { visibleLine } from '../../base/visible.ts';
import type { Machine } from '../../machine/machine.ts';
import { CopyRepository, type Head, type Look, type Repository } from '../../machine/repositories.ts';
import type { Project } from '../project.ts';
import type { BranchMove } from './branch-move.ts';
import { type Arrival, bringHome } from './bring-home.ts';
import { checkUsable, follow, inProgress } from './follow.ts';
import type { ReasonToHold } from './held-commits.ts';
import { branchName, LocalRepository } from './local-repository.ts';
import { isSameHead, markSeen, markShared, newState, type State, stateFile } from './state.ts';

export { type BranchMove, branchMoveSchema, undoBranchMove } from './branch-move.ts';

interface Context {
  readonly project: Project;
  readonly machine: Machine;
  /** The copy's real path. It need not exist yet. */
  readonly folder: string;
  /** Private to this copy. */
  readonly stateFolder: string;
  readonly signal: AbortSignal;
}

export interface PulledCommits {
  /** If several branches came home, the one that the copy is on. The notes name the others. */
  arrived?: { count: number; branch: string; movedLocalBranch: boolean };
  undo?: BranchMove;
  /** Some could not come home. */
  left?: true;
  notes: string[];
}

/** For one sync, under the project's lock. Trouble with git becomes a note, since the files can travel without it. */
export class Commits {
  readonly #local: LocalRepository;
  readonly #copy: CopyRepository;
  #look: Promise<Look> | undefined;
  #head: Promise<Head> | undefined;

  constructor(private readonly context: Context) {
    this.#local = new LocalRepository(context.project.root, context.signal);
    this.#copy = new CopyRepository(context.machine, context.folder, context.signal);
  }

  /** Starts to look at both sides, so that this overlaps the scan of the files. */
  prefetch(): void {
    this.#lookAtBoth().catch(dropError('looking at the repositories ahead of time'));
  }

  /** Call it after the files have come home. */
  async pull(options: { reasonToHold: ReasonToHold; dryRun: boolean }): Promise<PulledCommits> {
    const arrivals: Arrival[] = [];
    const notes: string[] = [];
    const stays = (source: string) => `The commits on ${shown(source)} stay in the copy.`;
    await this.#withState(options.dryRun, notes, 'No commits can come home.', async (state, look) => {
      if (look.kind !== 'present') return;
      const tips = tipsOf(look);
      const refused = new Map(state.refused.filter(([commit]) => [...tips.values()].includes(commit)));
      const seen = new Map(state.seen);
      for (const [source, commit] of [...tips].filter(([ref, commit]) => seen.get(ref) !== commit)) {
        try {
          if (!refused.has(commit)) arrivals.push(...(await this.#bring(state, source, commit, options)));
        } catch (error) {
          if (hasCode(error, 'refused', 'over-limit')) refused.set(commit, sentence(error));
          else notes.push(`${stays(source)} ${this.#problemIn(error)} The next pull tries again.`);
        }
        if (refused.has(commit)) notes.push(`${stays(source)} ${refused.get(commit)}`);
      }
      state.refused = [...refused];
      state.seen = state.seen.filter(([ref, commit]) => tips.has(ref) || state.shared.includes(commit));
    });
    const [first] = arrivals;
    // So far, each note is of a failure.
    const left = notes.length > 0 || undefined;
    if (!first) return { left, notes };
    return {
      left,
      arrived: { count: first.count, branch: shown(first.move.ref), movedLocalBranch: first.reason === undefined },
      ...(!options.dryRun && { undo: { refs: arrivals.map(({ move }) => move) } }),
      notes: [...arrivals.flatMap((arrival) => notesOn(arrival, options.dryRun)), ...notes],
    };
  }

  /** Call it after the files have been sent. */
  async push(): Promise<{ notes: string[] }> {
    const notes: string[] = [];
    const subject = "The copy's git does not show your latest commit.";
    await this.#withState(false, notes, subject, async (state, look, head) => {
      if (look.kind === 'no-git') return;
      if (look.kind === 'present' && isSameHead(state.here, head)) return;
      if (look.kind === 'present' && isSameHead(look.head, head) && !state.skips && (state.here || !look.id))
        return markShared(state, head);
      if (state.stuck?.found === look.kind && isSameHead(state.stuck.head, head)) return;
      const sayOnce = (note: string) => {
        if (state.stuck?.note !== note) notes.push(note);
        state.stuck = { head, found: look.kind, note };
      };
      if (look.kind === 'present' && !look.id)
        return sayOnce('The copy is a repository that envhop did not make, so its branch stays where it is.');
      try {
        checkUsable(look);
        const existing = look.kind === 'present' ? look : undefined;
        if (existing?.operation) throw inProgress(existing.operation);
        const request = { project: this.context.project, local: this.#local, copy: this.#copy, state, head };
        this.#look = undefined;
        notes.push(...(await follow(request, existing)));
      } catch (error) {
        if (!hasCode(error, 'unsupported', 'over-limit')) throw error;
        sayOnce(`${subject} ${sentence(error)}`);
      }
    });
    return { notes };
  }

  async #bring(state: State, source: string, commit: string, options: Parameters<Commits['pull']>[0]) {
    // The person may have committed while the files were on their way.
    const head = await this.#local.head();
    const request = { project: this.context.project, local: this.#local, copy: this.#copy, state, head };
    const arrival = await bringHome({ ...request, source, commit, ...options });
    markSeen(state, source, commit);
    const isMoved = arrival !== undefined && arrival.reason === undefined && !options.dryRun;
    const now = isMoved ? { ref: head.ref, commit } : head;
    if (isMoved) markShared(state, now);
    this.#head = Promise.resolve(now);
    return arrival ? [arrival] : [];
  }

  #lookAtBoth(): Promise<[Look, Head]> {
    this.#look ??= this.#copy.look();
    this.#head ??= this.#local.head();
    return Promise.all([this.#look, this.#head]);
  }

  /** Saves what `work` changes in the state. If it fails, a note starts with `subject`. */
  async #withState(
    dryRun: boolean,
    notes: string[],
    subject: string,
    work: (state: State, look: Look, head: Head) => Promise<void>,
  ): Promise<void> {
    try {
      const [look, head] = await this.#lookAtBoth();
      const file = stateFile(this.context.stateFolder);
      const stored = file.read();
      const before = JSON.stringify(stored);
      const state = stateFor(look, stored);
      mkdirSync(this.context.project.stateFolder, { recursive: true, mode: 0o700 });
      try {
        await work(state, look, head);
      } finally {
        if (!dryRun && look.kind !== 'no-git' && JSON.stringify(state) !== before) await file.write(state);
      }
    } catch (error) {
      notes.push(`${subject} ${this.#problemIn(error)}`);
    }
  }

  /** Throws again what must end the whole sync. */
  #problemIn(error: unknown): string {
    this.context.signal.throwIfAborted();
    if (hasCode(error, 'failed', 'busy', 'over-limit', 'EACCES', 'EPERM', 'EROFS', 'ENOSPC')) return sentence(error);
    throw error;
  }
}

/** What was known of one repository does not hold for the next in that folder. */
function stateFor(look: Look, stored: State | undefined): State {
  if (look.kind === 'unusable' || look.kind === 'no-git') return stored ?? newState('none');
  const repository = look.kind === 'present' ? (look.id ?? '') : 'none';
  if (stored?.repository === repository) return stored;
  const state = newState(repository);
  // In the person's own clone, only commits made from now on are envhop's business.
  if (look.kind === 'present' && !look.id) state.seen = [...tipsOf(look)];
  return state;
}

/** The refs of a copy whose commits come home, HEAD's first. In a clone of the person's own, that one alone. */
function tipsOf({ id, head, branches, operation }: Repository): Map<string, string> {
  // A rebase passes through commits that it may yet drop.
  const counts = head.commit !== null && !(head.ref === 'HEAD' && operation);
  return new Map([...(counts ? [[head.ref, head.commit] as const] : []), ...(id ? branches : [])]);
}

function notesOn({ count, move, reason, notes }: Arrival, dryRun: boolean): readonly string[] {
  if (reason === undefined) return notes;
  const commits = count === 1 ? '1 commit' : `${count} commits`;
  return [`${commits} ${dryRun ? 'would arrive' : 'arrived'} on the branch ${shown(move.ref)}, since ${reason}.`];
}

const shown = (ref: string): string => visibleLine(branchName(ref), 200);

const sentence = (error: unknown): string => messageOf(error).replace(/\.?$/, '.');
