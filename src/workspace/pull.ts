// Brings the copy's changes into the project.
import { visibleLine } from '../base/visible.ts';
import { MARKS } from './copy-state.ts';
import { QUICK, textOf } from './downloads.ts';
import { isRuleFile, type RuleChanges } from './ignore-rules.ts';
import { caseClashes } from './letter-case.ts';
import { areTooManyDeletions } from './limits.ts';
import { LocalFiles } from './local-files.ts';
import type { Staged } from './local-writes.ts';
import { isWithin, parentOf, toText } from './paths.ts';
import type { PulledFile, PullRecord } from './pulls.ts';
import { contentNeeded } from './reconcile.ts';
import type { RemoteChanges } from './remote-changes.ts';
import type { FileChange } from './report.ts';
import type { Sync } from './sync.ts';
import { isLink } from './version.ts';

export interface PullPlan {
  /** Deletions come first, since one may make room for a folder or for another spelling. */
  readonly writes: readonly PulledFile[];
  readonly held: readonly (PulledFile & { readonly reason: string })[];
  readonly refusal?: string;
  /** Also what is held or refused. */
  readonly all: readonly PulledFile[];
}

/** Fetches all that may come home. Files that the copy's new ignore rules cover are left where they are. */
export async function fetchIncoming(sync: Sync, remote: RemoteChanges): Promise<Set<string>> {
  const { state, here, tree, rules, downloads, request } = sync;
  const left = new Set([...state.there.keys()].filter((path) => state.remote(path) && request.leaves?.(path)));
  const incoming = () => [...state.there.keys()].filter((path) => !here.has(path) && !left.has(path));
  const ruleFiles = incoming().filter(isRuleFile);
  const added = incoming().filter((path) => !state.base.has(path) && !tree.listing.paths.has(path));
  let ignored = new Set<string>();
  if (ruleFiles.length > 0 && added.length > 0) {
    const bytes = added.reduce((sum, path) => sum + (state.remote(path)?.size ?? 0), 0);
    const areFew = added.length < QUICK.files && bytes < QUICK.bytes;
    await downloads.fetch(areFew ? [...incoming(), ...contentNeeded(sync)] : ruleFiles);
    const changes = ruleChangesOf(ruleFiles.map((path) => ({ path, after: downloads.get(path) ?? null })));
    ignored = await rules.ignoredAmong(added, changes);
    const isAllIgnored = (folder: string) => added.every((path) => ignored.has(path) || !isWithin(path, folder));
    const folders = ruleFiles.flatMap((path) => (ignored.has(path) ? parentOf(path) || [] : []));
    remote.ignoreFolders(folders.filter(isAllIgnored), MARKS.selfIgnored);
  }
  await downloads.fetch([...incoming().filter((path) => !ignored.has(path)), ...contentNeeded(sync)]);
  return new Set([...ignored, ...left]);
}

export async function planPull(
  sync: Sync,
  merges: ReadonlyMap<string, Staged>,
  options: { readonly ignored: ReadonlySet<string>; isApproved(file: PulledFile): boolean },
): Promise<PullPlan> {
  const { state, here, tree, downloads, conflicts, overruled, request, machine } = sync;
  await downloads.fetch([...overruled]);
  const changes: PulledFile[] = [];
  for (const path of new Set([...state.there.keys(), ...overruled])) {
    const theirs = state.remote(path) ?? null;
    const isOutsideCheckout = tree.listing.sparse.has(path) && !tree.files.has(path);
    if (conflicts.has(path) || options.ignored.has(path) || isOutsideCheckout) continue;
    const base = state.base.get(path);
    const before = here.has(path) ? (here.get(path) ?? null) : (base ?? null);
    const after = theirs && (merges.get(path) ?? downloads.get(path));
    if (after === undefined) sync.notes.push(`${visibleLine(toText(path))} could not be read in ${machine.target.id}.`);
    else changes.push({ path, before, after: after && withLocalMode(after, tree.files.get(path)?.mode), base });
  }
  const deletions = changes.filter(({ after }) => !after);
  if (!request.force && areTooManyDeletions(deletions.length, state.base.size)) {
    const refusal =
      `Nothing came home from ${machine.target.id}: that would delete ${deletions.length} of the project's ` +
      `${state.base.size} files. If that is right, run: envhop pull --force`;
    return { writes: [], held: [], refusal, all: changes };
  }
  for (const [path, reason] of localCaseClashes(sync, changes)) conflicts.set(path, reason);
  const ordered = [...deletions, ...changes.filter(({ path, after }) => after && !conflicts.has(path))];
  const reasons =
    request.force || ordered.length === 0 ? new Map<string, string>() : await reasonsToHold(sync, ordered);
  const isHeld = (file: PulledFile) => reasons.has(file.path) && !options.isApproved(file);
  const held = ordered.filter(isHeld).map((file) => ({ ...file, reason: reasons.get(file.path) ?? '' }));
  return { writes: ordered.filter((file) => !isHeld(file)), held, all: ordered };
}

export async function applyPull(sync: Sync, writes: readonly PulledFile[], record: PullRecord): Promise<PulledFile[]> {
  const { state, here, tree, downloads, conflicts, overruled } = sync;
  if (writes.length === 0) return [];
  for (const { path, after } of writes) {
    const theirs = state.remote(path) && downloads.get(path);
    const result = after && { mode: after.mode, size: after.size, hash: after.hash };
    state.intents.set(path, { side: 'here', result, base: theirs ? state.baseOf(theirs, textOf(theirs)) : null });
  }
  state.save();
  const failures = await record.write(writes);
  for (const { path, after } of writes) {
    const { base = null } = state.intents.get(path) ?? {};
    state.intents.delete(path);
    const failure = failures.get(path);
    if (failure) conflicts.set(path, failure);
    else {
      state.setBase(path, base);
      tree.notice(path);
      // A merge still holds this side's changes.
      if (here.has(path) && !overruled.has(path)) here.set(path, after);
      else here.delete(path);
    }
  }
  state.save();
  return writes.filter(({ path }) => !failures.has(path));
}

/** Each conflict, as a change from the local version to the copy's. */
export async function conflictsOf({ project, conflicts, downloads }: Sync): Promise<PulledFile[]> {
  await downloads.fetch([...conflicts.keys()]);
  const disk = new LocalFiles(project.root);
  const files = [...conflicts.keys()].map((path) => ({
    path,
    before: disk.versionOf(path) ?? null,
    after: downloads.get(path) ?? null,
  }));
  return files.filter(({ before, after }) => before || after);
}

export function changeOf({ path, before, after }: PulledFile, isMerged: boolean): FileChange {
  return { path: toText(path), change: isMerged ? 'merged' : !after ? 'deleted' : before ? 'changed' : 'added' };
}

export async function reasonsToHold(
  sync: Pick<Sync, 'holdsOf' | 'rules'>,
  changes: readonly PulledFile[],
): Promise<Map<string, string>> {
  const holds = await sync.holdsOf();
  const reasons = new Map<string, string>();
  for (const { path, after } of changes) {
    const reason = holds.reasonFor(path, isLink(after) ? after?.source : undefined);
    if (reason) reasons.set(path, reason);
  }
  const ruleFiles = changes.filter(({ path }) => isRuleFile(path));
  const holdIfExposing = async (together: readonly PulledFile[]) => {
    const [exposed] = together.length > 0 ? await sync.rules.exposedBy(ruleChangesOf(together)) : [];
    if (exposed) for (const { path } of together) reasons.set(path, `it would stop ignoring ${toText(exposed)}`);
  };
  // One may do harm only with another, or only without one that is held anyway.
  const unheld = ruleFiles.filter(({ path }) => !reasons.has(path));
  await holdIfExposing(ruleFiles);
  if (unheld.length < ruleFiles.length) await holdIfExposing(unheld);
  return reasons;
}

/** git reads no rules through a link. A file too large to be rules is taken to ignore nothing. */
const ruleChangesOf = (files: readonly Pick<PulledFile, 'path' | 'after'>[]): RuleChanges =>
  new Map(files.map(({ path, after }) => [path, (after && textOf(after)) ?? null]));

/** Whether others may write stays as it is here. For a new file they may not. */
export function withLocalMode(file: Staged, localMode = 0): Staged {
  return isLink(file) ? file : { ...file, mode: (file.mode & ~0o022) | (localMode & 0o022) };
}

function localCaseClashes({ project, tree }: Sync, changes: readonly PulledFile[]): Map<string, string> {
  const added = changes.flatMap(({ path, before, after }) => (after && !before ? path : []));
  if (added.length === 0 || !new LocalFiles(project.root).ignoresCase(tree.files.keys())) return new Map();
  const deleted = new Set(changes.flatMap(({ path, after }) => (after ? [] : path)));
  return caseClashes(
    [...tree.files.keys()].filter((path) => !deleted.has(path)),
    added,
  );
}
