// Sends the project's changes to the copy.
import type { Step } from '../machine/folder-sync.ts';
import { isFolder } from './copy-state.ts';
import { caseClashes } from './letter-case.ts';
import { LocalFiles } from './local-files.ts';
import type { Staged } from './local-writes.ts';
import { foldersAbove, parentOf, toText } from './paths.ts';
import type { FileChange } from './report.ts';
import type { Sync } from './sync.ts';
import { Upload } from './upload.ts';

/** The live shell carries its input as escaped text. */
const QUICK = { bytes: 24_000, files: 12 };

export interface PushPlan {
  readonly removed: readonly string[];
  readonly put: readonly string[];
  /** What goes to the copy in place of the local file. */
  readonly merges: ReadonlyMap<string, Staged>;
}

export function planPush(sync: Sync, paths: Iterable<string>, merges: ReadonlyMap<string, Staged>): PushPlan {
  const { state, here, copy, conflicts, overruled } = sync;
  const [removed, candidates] = [new Set<string>(), [] as string[]];
  for (const path of paths) {
    const ours = here.get(path);
    if (ours === undefined || conflicts.has(path) || overruled.has(path)) continue;
    if (state.there.has(path) && !merges.has(path)) continue;
    if (ours) candidates.push(path);
    else removed.add(path);
  }
  const isKept = (path: string) => state.remote(path) !== undefined && !removed.has(path);
  if (copy.ignoresCase) {
    const added = candidates.filter((path) => !state.remote(path));
    const present = [...state.base.keys(), ...state.there.keys()].filter(isKept);
    for (const [path, reason] of caseClashes(present, added)) conflicts.set(path, reason);
  }
  return { removed: [...removed], put: candidates.filter((path) => !conflicts.has(path)), merges };
}

export function changesOf({ state }: Sync, { removed, put, merges }: PushPlan): FileChange[] {
  const changeOf = (path: string) => (merges.has(path) ? 'merged' : state.remote(path) ? 'changed' : 'added');
  return [
    ...removed.map((path) => ({ path: toText(path), change: 'deleted' as const })),
    ...put.map((path) => ({ path: toText(path), change: changeOf(path) }) as const),
  ];
}

/** Returns the paths that were not sent after all. `isNew` is for a copy that holds nothing yet. */
export async function applyPush(sync: Sync, plan: PushPlan, isNew: boolean): Promise<Set<string>> {
  const { state, here, copy, conflicts } = sync;
  const upload = new Upload(sync);
  const { outcomes } = upload;
  for (const path of plan.removed) outcomes.set(path, { result: null, base: null });
  // A folder that the copy lacks moves into place whole.
  const stepPathOf = memoised(
    (folder) => foldersAbove(`${folder}/`).find((one) => one && !isFolder(state.others.get(one))) ?? '',
  );
  const movedWith = (path: string) => (state.remote(path) ? path : stepPathOf(parentOf(path)) || path);

  const steps = (): Step[] => {
    if (!isNew) {
      for (const [path, outcome] of outcomes) state.intents.set(path, { side: 'there', ...outcome });
      state.save();
    }
    const moved = new Set(plan.put.filter((path) => outcomes.has(path)).map(movedWith));
    return [
      ...plan.removed.map((path) => ({ verb: 'remove', path, expected: state.remote(path)?.hash || '?' }) as const),
      ...emptiedFolders(sync, plan.removed).map((path) => ({ verb: 'remove_if_empty', path }) as const),
      ...[...moved].map((path) => {
        const expected = outcomes.get(path)?.result ? state.remote(path)?.hash : undefined;
        return { verb: 'put', path, expected } as const;
      }),
    ];
  };
  const totalBytes = plan.put.reduce((sum, path) => sum + (here.get(path)?.size ?? 0), 0);
  const isQuick = totalBytes < QUICK.bytes && plan.put.length < QUICK.files && plan.removed.length < 200;
  const entries = upload.entries(plan.put, plan.merges, totalBytes);
  const applied = await copy.apply({ isNew, entries, steps, isQuick });

  const notTaken = new Set(applied.notTaken.map(({ path }) => path));
  const unsent = new Set(plan.put.filter((path) => !outcomes.has(path)));
  for (const [path, { result, base }] of outcomes) {
    state.intents.delete(path);
    if (notTaken.size > 0 && notTaken.has(movedWith(path))) {
      conflicts.set(path, 'it changed there during the sync, or cannot be written there');
      unsent.add(path);
      continue;
    }
    if (base) state.base.set(path, base);
    else state.base.delete(path);
    state.setRemote(path, result);
    state.others.delete(path);
  }
  for (const folder of upload.folders) {
    if (isFolder(state.others.get(folder)) || notTaken.has(stepPathOf(folder))) continue;
    state.others.set(folder, applied.folders.get(folder)?.inode ?? '');
  }
  state.facts.doubtful.push(...notTaken);
  if (isNew) state.facts.since = applied.now;
  return unsent;
}

/** Folders that the deletions have taken away here too, the innermost first. */
function emptiedFolders({ project }: Sync, removed: readonly string[]): string[] {
  const disk = new LocalFiles(project.root);
  const folders = [...new Set(removed.flatMap(foldersAbove))];
  return folders.filter((folder) => disk.look(folder) !== 'folder').sort((a, b) => b.length - a.length);
}

function memoised(compute: (key: string) => string): (key: string) => string {
  const answers = new Map<string, string>();
  return (key) => answers.get(key) ?? answers.set(key, compute(key)).get(key) ?? '';
}
