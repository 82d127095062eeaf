// One round of a sync, under the project's lock: look at both sides, then pull, then push.
import { EnvhopError } from '../base/error.ts';
import type { Machine } from '../machine/machine.ts';
import { type Copies, type Problem, saveCopy } from './copies.ts';
import { Downloads } from './downloads.ts';
import { forgetDeletions, isEmptied } from './emptied.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import { settleLocalIntents, settleRemoteIntents } from './intents.ts';
import { caseClashes } from './letter-case.ts';
import { findLocalChanges } from './local-changes.ts';
import type { LocalTree } from './local-tree.ts';
import type { Staged } from './local-writes.ts';
import type { OpenCopy } from './open-copy.ts';
import { toBytes, toText } from './paths.ts';
import type { Project } from './project.ts';
import { applyPull, changeOf, conflictsOf, fetchIncoming, type PullPlan, planPull } from './pull.ts';
import { type PulledFile, PullRecord } from './pulls.ts';
import { applyPush, changesOf, planPush } from './push.ts';
import { contentNeeded, reconcile } from './reconcile.ts';
import { RemoteChanges } from './remote-changes.ts';
import type { FileChange, SyncReport } from './report.ts';
import { settleConflicts } from './settle.ts';
import type { Sync } from './sync.ts';
import type { SyncRequest } from './sync-request.ts';

export interface RoundContext {
  readonly project: Project;
  readonly machine: Machine;
  readonly request: SyncRequest;
  readonly signal: AbortSignal;
  readonly rules: IgnoreRules;
  readonly tree: LocalTree;
  readonly known: Copies;
  readonly copy: OpenCopy;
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
  const { remote, isEmpty } = await lookAtBothSides(context);
  const { state, folder } = copy;
  const earlier = known.copies.find((one) => one.target === target && one.folder === folder);
  const notes: string[] = [];
  const nothing = { target, folder, isNew: false, sent: [], cameHome: [], waiting: 0, conflicts: [], held: [], notes };
  if (!request.push && !earlier && !copy.isMarked) {
    throw new EnvhopError('not-found', `The project has no copy at ${folder} in ${target}. Make one with envhop push.`);
  }
  const isLost = copy.isMarked ? isEmptied(state) : isEmpty;
  if (isLost && !request.push) {
    const refusal = `The copy in ${target} is missing or empty, so nothing came home. A push fills it again.`;
    return { report: { ...nothing, refusal }, held: [] };
  }
  if (isLost) forgetDeletions(state);
  if (earlier && isLost && tree.files.size > 0)
    notes.push(`The copy in ${target} was missing or empty, and is filled again.`);
  if (earlier && !isLost && !copy.isMarked) {
    notes.push(`The copy in ${target} is not the one of the last sync, so each file that differs is a conflict.`);
  }

  const downloads = new Downloads(context, copy);
  await downloads.hash([...state.intents.keys()]);
  await downloads.fetch([...state.intents.keys()].filter((path) => state.remote(path)?.hash === ''));
  settleRemoteIntents(state);
  const here = await findLocalChanges(project.root, tree, state, rules);
  const sync: Sync = { ...context, state, here, downloads, conflicts: new Map(), overruled: new Set(), notes };
  await downloads.hash(contentNeeded(sync));
  const ignored = request.pull ? await fetchIncoming(sync, remote) : new Set<string>();
  await downloads.fetch(contentNeeded(sync));
  const merges = reconcile(sync);
  const settled = settleConflicts(sync);

  const remember = (conflicts: Problem[], held: Problem[]) =>
    saveCopy(project, known, { target, folder, asked: context.asked, id: state.id, conflicts, held });
  // A copy that a killed sync leaves behind must be found again.
  if (!copy.isMarked && !request.dryRun) await remember([], []);
  const pulled = request.pull ? await pullFiles(sync, merges, { ...context, ignored }) : undefined;
  const sent = await pushFiles(sync, request.push ? here.keys() : settled, merges, isEmpty && !copy.isMarked);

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
  const { cameHome = [], refusal, record } = pulled ?? {};
  const report = { ...nothing, isNew: isLost, sent, cameHome, waiting, conflicts, held, refusal };
  return { report, held: pulled?.held ?? [], record };
}

async function lookAtBothSides({ project, request, rules, tree, copy }: RoundContext) {
  const local = tree.refresh(rules);
  const remote = new RemoteChanges(copy, rules, tree);
  const scanCopy = () => copy.scan((top) => local.then(() => remote.skipIgnored(top)));
  const scanning = scanCopy();
  // Neither may go on after the lock is released.
  await Promise.allSettled([local, scanning]);
  await local;
  let scan = await scanning;
  const isEmpty = scan.entries.size <= 1;
  // Only a copy with a marker can tell whether its disk ignores letter case.
  if (!scan.marker && request.push && !request.dryRun && caseClashes([], [...tree.files.keys()]).size > 0) {
    await copy.mark();
    scan = await scanCopy();
  }
  settleLocalIntents(project.root, copy.state);
  if (scan.exists) await remote.follow(scan);
  return { remote, isEmpty };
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
  return { ...plan, cameHome, record };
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
