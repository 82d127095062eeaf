// Brings home the commits of one ref in a copy.
import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import type { CopyRepository, Head } from '../../machine/repositories.ts';
import { toText } from '../paths.ts';
import type { Project } from '../project.ts';
import { arrivalBranch } from './arrival-branch.ts';
import { type RefMove, undoneRef } from './branch-move.ts';
import { findHeld, findIgnored, type ReasonToHold } from './held-commits.ts';
import { moveIndexAndBranch, planIndexMove } from './index-move.ts';
import type { LocalRepository } from './local-repository.ts';
import { Quarantine } from './quarantine.ts';
import type { State } from './state.ts';
import { changesBetween, changesOfEach, idOf, type TreeChange } from './tree-changes.ts';

const MAX_PACK_BYTES = 500e6;
const MAX_COMMITS = 10_000;
/** So many of the latest local commits are named to the copy, which need not send them. */
const OFFERED_COMMITS = 200;

export interface Request {
  readonly project: Project;
  readonly local: LocalRepository;
  readonly copy: CopyRepository;
  readonly state: Readonly<State>;
  /** The local one. */
  readonly head: Head;
  /** The ref in the copy, and its commit. */
  readonly source: string;
  readonly commit: string;
  readonly reasonToHold: ReasonToHold;
  readonly dryRun: boolean;
}

export interface Arrival {
  readonly count: number;
  readonly move: RefMove;
  /** Why they are not on the local branch. */
  readonly reason?: string;
  readonly notes: readonly string[];
}

/** Returns `undefined` if the ref has no commit that is new here. */
export async function bringHome(request: Request): Promise<Arrival | undefined> {
  const { project, local, copy, commit, dryRun } = request;
  const quarantine = await Quarantine.open(local, project.stateFolder);
  try {
    if (!(await isWhole(local, commit))) {
      await copy.savePack(commit, await knownCommits(request), quarantine.file, MAX_PACK_BYTES);
      await quarantine.check(commit);
    }
    const count = (await commitsOf(quarantine.view, commit, ['HEAD', '--branches', '--remotes'])).length;
    if (!dryRun) quarantine.accept();
    // A dry run leaves all that it makes in the quarantine.
    const arrival = await arrive({ ...request, local: dryRun ? quarantine.view : local }, count);
    if (arrival && !dryRun) await local.run(['update-ref', '-d', undoneRef(commit)]);
    return arrival;
  } finally {
    quarantine.close();
  }
}

async function arrive(request: Request, count: number): Promise<Arrival | undefined> {
  const { local, source, commit, dryRun } = request;
  const outcome = await moveForward(request);
  if (typeof outcome !== 'string') return outcome;
  if (count === 0) return undefined;
  const { ref, from } = await arrivalBranch(local, source, commit);
  if (!dryRun) await local.moveRef(ref, from, commit, 'envhop pull');
  return { count, move: { ref, from, to: commit, source }, reason: outcome, notes: [] };
}

/** Moves the local branch, or says why not. */
async function moveForward(request: Request): Promise<Arrival | string | undefined> {
  const { project, local, state, head, source, commit, dryRun } = request;
  const operation = await local.operation();
  if (operation) return `a ${operation} is in progress here`;
  if (source !== head.ref)
    return source === 'HEAD' ? 'they were made on no branch' : 'they were made on another branch than you are on';
  if (commit === head.commit) return undefined;
  const before = state.here?.ref === head.ref ? state.here.commit : null;
  if (!(await local.isAncestor(head.commit, commit)))
    return before === head.commit ? 'they do not continue your branch' : 'your branch has moved too';
  // Moving forward would bring back commits that the person has dropped.
  if (!(await local.isAncestor(before, head.commit))) return 'your branch has moved too';

  const commits = await commitsOf(local, commit, head.commit ? [head.commit] : []);
  const changes = await changesBetween(local, head.commit, commit);
  const held =
    (await findHeld(local, await changesOfEach(local, commits), request.reasonToHold)) ??
    (await findIgnored(local, changes, project));
  if (held) return held;
  const index = await planIndexMove(local, changes);
  if (!index) return 'they clash with what is in the index here';
  if (!dryRun)
    await moveIndexAndBranch(local, index, () => local.moveRef(head.ref, head.commit, commit, 'envhop pull'));
  const move = { ref: head.ref, from: head.commit, to: commit, source, staged: [...index.staged] };
  return { count: commits.length, move, notes: dryRun ? [] : index.overruled.slice(0, 10).map(overruledNote) };
}

function overruledNote({ path, before }: TreeChange): string {
  const copy = before ? ` \`git show ${idOf(before).slice(0, 12)}\` prints what was staged.` : '';
  return `A commit changed the same part of ${visibleLine(toText(path), 200)} as you had staged, and took its place in the index.${copy}`;
}

/** A commit that nothing leads to may be left from a fetch that failed. */
async function isWhole(local: LocalRepository, commit: string): Promise<boolean> {
  if ((await local.commitsAmong([commit])).length === 0) return false;
  return (await local.lines(['rev-list', '--max-count=1', commit, '--not', '--all', '--'])).length === 0;
}

async function knownCommits({ local, state, head }: Request): Promise<string[]> {
  const latest = head.commit
    ? await local.lines(['rev-list', `--max-count=${OFFERED_COMMITS}`, head.commit, '--'])
    : [];
  return local.commitsAmong([...latest, ...state.shared, ...state.seen.map(([, commit]) => commit)]);
}

async function commitsOf(local: LocalRepository, commit: string, without: readonly string[]): Promise<string[]> {
  const limit = `--max-count=${MAX_COMMITS + 1}`;
  const commits = await local.lines(['rev-list', '--ignore-missing', limit, commit, '--not', ...without, '--']);
  if (commits.length <= MAX_COMMITS) return commits;
  throw new EnvhopError('over-limit', `They are over ${MAX_COMMITS.toLocaleString('en')} commits.`);
}
