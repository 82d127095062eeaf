import { type CopyState, MARKS } from './copy-state.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import { LocalFiles, lastingStamp } from './local-files.ts';
import type { LocalTree } from './local-tree.ts';
import { type Change, isSame } from './version.ts';

/** Compares the project with the base. A file is read only if that alone can tell, so a change may have no hash yet. */
export async function findLocalChanges(root: string, tree: LocalTree, state: CopyState, rules: IgnoreRules) {
  const changes = new Map<string, Change>();
  const disk = new LocalFiles(root);
  let stillHere = 0;
  for (const [path, file] of tree.files) {
    const base = state.base.get(path);
    if (base) stillHere++;
    if (base?.stamp === file.stamp) continue;
    const stamp = lastingStamp(file);
    const version = (base?.size === file.size && disk.versionOf(path)) || {
      mode: file.mode,
      size: file.size,
      hash: '',
    };
    if (!base || !isSame(version, base)) changes.set(path, version);
    else if (stamp !== base.stamp) state.base.set(path, { ...base, stamp });
  }

  if (stillHere === state.base.size) return changes;
  const { paths, sparse } = tree.listing;
  const missing = [];
  for (const path of state.base.keys()) if (!tree.files.has(path) && !sparse.has(path)) missing.push(path);
  const ignored = await rules.ignoredAmong(missing.filter((path) => !paths.has(path)));
  for (const path of missing) {
    if (ignored.has(path)) leaveBehind(state, path);
    // It may have been saved after git's look, or git may know it in another letter case.
    else if (!disk.file(path) || (!paths.has(path) && !disk.hasExactName(path))) changes.set(path, null);
  }
  return changes;
}

/** A file that has become ignored stays as it is on both sides. */
function leaveBehind(state: CopyState, path: string): void {
  if (state.remote(path)) state.others.set(path, MARKS.ignoredFile);
  state.base.delete(path);
  state.there.delete(path);
}
