// One round of a sync, under the project's lock: look at both sides, then pull, then push.
import { EnvhopError } from '../base/error.ts';
import { type Copies, type Problem, saveCopy } from './copies.ts';
import { Downloads } from './downloads.ts';
import { forgetDeletions } from './emptied.ts';
import { settleRemoteIntents } from './intents.ts';
import { findLocalChanges } from './local-changes.ts';
import type { Staged } from './local-writes.ts';
import { lookAtBothSides } from './look.ts';
import { toBytes, toText } from './paths.ts';
import { applyPull, changeOf, conflictsOf, fetchIncoming, type PullPlan, planPull } from './pull.ts';
import { type PulledFile, PullRecord } from './pulls.ts';
import { applyPush, changesOf, planPush } from './push.ts';
import { contentNeeded, reconcile } from './reconcile.ts';
import type { FileChange, SyncReport } from './report.ts';
import { settleConflicts } from './settle.ts';
import type { Setting, Sync } from './sync.ts';

export interface RoundContext extends Setting {
  readonly known: Copies;
  /** The copy's folder as it was asked for. */
  readonly asked: string;
  /** Of an earlier round of this sync, so that one undo takes back both. */
  readonly record: PullRecord | undefined;
  isApproved(file: PulledFile): boolean;
}

export interface Round {
  readonly report: SyncReport;
  readonly held: PullPlan['held'];
  readonly record?: PullRecord;
}

export async function runRound(context: RoundContext): Promise<Round> {
  const { project, machine, request, rules, tree, copy, known } = context;
  const target = machine.target.id;
  const { remote, isEmpty, isStranger, ...found } = await lookAtBothSides(context);
  const { state, folder } = copy;
  const earlier = known.copies.find((one) => one.target === target && one.folder === folder);
  const notes: string[] = [];
  const nothing = { target, folder, isNew: false, sent: [], cameHome: [], waiting: 0, conflicts: [], held: [], notes };
  if (!request.push && !earlier && isStranger) {
    throw new EnvhopError('not-found', `The project has no copy at ${folder} in ${target}. Make one with envhop push.`);
  }
  if (isEmpty && !request.push) {
    const refusal = `The copy in ${target} is missing or empty, so nothing came home. A push fills it again.`;
    return { report: { ...nothing, refusal }, held: [] };
  }
  if (isEmpty) forgetDeletions(state);
  if (earlier && isEmpty) notes.push(`The copy in ${target} was missing or empty, and is filled again.`);
  else if (earlier && isStranger) {
    notes.push(`The copy in ${target} is not the one of the last sync, so each file that differs is a conflict.`);
  }

  const downloads = new Downloads(context, copy);
  await downloads.hash([...state.intents.keys()]);
  await downloads.fetch([...state.intents.keys()].filter((path) => state.remote(path)?.hash === ''));
  settleRemoteIntents(state);
  const here = await findLocalChanges(project.root, tree, state, rules);
  const sync: Sync = {
    ...context,
    ...found,
    state,
    here,
    downloads,
    conflicts: new Map(),
    overruled: new Set(),
    notes,
  };
  await downloads.hash(contentNeeded(sync));
  const ignored = request.pull ? await fetchIncoming(sync, remote) : new Set<string>();
  await downloads.fetch(contentNeeded(sync));
  const merges = reconcile(sync);
  const settled = settleConflicts(sync);

  const remember = (conflicts: Problem[], held: Problem[]) =>
    saveCopy(project, known, {
      target,
      folder,
      asked: earlier?.asked === '' ? '' : context.asked,
      id: state.id,
      conflicts,
      held,
    });
  // A copy that a killed sync leaves behind must be found again.
  if (isStranger && !request.dryRun) await remember([], []);
  const pulled = request.pull ? await pullFiles(sync, merges, { ...context, ignored }) : undefined;
  const sent = await pushFiles(sync, request.push ? here.keys() : settled, merges, isEmpty && isStranger);
  if (request.push && !request.dryRun && sync.commits) {
    state.save();
    notes.push(...(await sync.commits.push()).notes);
    // Now there may be a repository, which keeps a spare marker.
    if (isEmpty) await copy.mark();
  }

  const conflicts = problemsIn(sync.conflicts);
  const stillHeld = earlier?.held.filter(({ path }) => state.there.has(toBytes(path))) ?? [];
  const held =
    pulled && !pulled.refusal ? problemsIn(pulled.held.map(({ path, reason }) => [path, reason])) : stillHeld;
  const named = new Set([...conflicts, ...held, ...(pulled?.cameHome ?? [])].map(({ path }) => path));
  const waiting = [...state.there.keys()].filter((path) => !ignored.has(path) && !named.has(toText(path))).length;
  if (!request.dryRun) {
    state.save();
    await remember(conflicts, held);
  }
  const { cameHome = [], commits, leftCommits, refusal, record } = pulled ?? {};
  const report = {
    ...nothing,
    isNew: isEmpty,
    sent,
    cameHome,
    commits,
    leftCommits,
    waiting,
    conflicts,
    held,
    refusal,
  };
  return { report, held: pulled?.held ?? [], record };
}

async function pullFiles(
  sync: Sync,
  merges: Map<string, Staged>,
  options: Pick<RoundContext, 'record' | 'isApproved'> & { readonly ignored: ReadonlySet<string> },
) {
  const { project, machine, request, state, copy } = sync;
  const plan = await planPull(sync, merges, options);
  const source = { target: machine.target.id, copy: state.id };
  const record = options.record?.isLast ? options.record : PullRecord.start(project, source);
  if (request.dryRun) request.onPreview?.(request.previewsConflicts ? await conflictsOf(sync) : plan.all);
  else if (!copy.isMarked) await copy.mark();
  const written = request.dryRun ? plan.writes : await applyPull(sync, plan.writes, record);
  const cameHome = written.map((file) => changeOf(file, merges.has(file.path)));
  // A merge that is home now goes to the copy as any local change does.
  if (!request.dryRun) for (const { path } of written) merges.delete(path);
  const commits = plan.refusal ? undefined : await pullCommits(sync, record);
  return { ...plan, cameHome, commits: commits?.arrived, leftCommits: commits?.left, record };
}

async function pullCommits({ commits, request, notes, holdsOf }: Sync, record: PullRecord) {
  if (!commits) return undefined;
  const holds = await holdsOf();
  const reasonToHold = (path: string, link?: string) => (request.force ? undefined : holds.reasonFor(path, link));
  const pulled = await commits.pull({ reasonToHold, dryRun: request.dryRun ?? false });
  notes.push(...pulled.notes);
  if (pulled.undo) await record.save({ branch: { refs: [...(record.pull.branch?.refs ?? []), ...pulled.undo.refs] } });
  return pulled;
}

async function pushFiles(sync: Sync, paths: Iterable<string>, merges: ReadonlyMap<string, Staged>, isNew: boolean) {
  const plan = planPush(sync, paths, merges);
  const changes = changesOf(sync, plan);
  if (sync.request.dryRun || (changes.length === 0 && sync.copy.isMarked)) return changes;
  const unsent = new Set([...(await applyPush(sync, plan, isNew))].map(toText));
  return changes.filter(({ path }: FileChange) => !unsent.has(path));
}

const problemsIn = (reasons: Iterable<readonly [string, string]>): Problem[] =>
  [...reasons].map(([path, reason]) => ({ path: toText(path), reason })).sort((a, b) => (a.path < b.path ? -1 : 1));
