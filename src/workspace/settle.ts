import { EnvhopError } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';
import { textOf } from './downloads.ts';
import { LocalFiles } from './local-files.ts';
import { isWithin, toBytes } from './paths.ts';
import type { Sync } from './sync.ts';
import { isSame } from './version.ts';

/** Ends the conflicts that `--ours` and `--theirs` name. Returns the paths whose local version is to be sent. */
export function settleConflicts(sync: Sync): string[] {
  const { project, state, here, conflicts, overruled, downloads, request } = sync;
  const named = (paths: readonly string[] = []) =>
    paths.flatMap((given) => {
      const found = [...conflicts.keys()].filter((path) => isWithin(path, toBytes(given)));
      if (found.length > 0) return found;
      throw new EnvhopError(
        'not-found',
        `${visibleLine(given || '.')} has no conflict to settle. Nothing has changed.`,
      );
    });
  const [ours, theirs] = [named(request.ours), new Set(named(request.theirs))];
  if (ours.some((path) => theirs.has(path))) {
    throw new EnvhopError('usage', 'A file cannot be settled with both --ours and --theirs.');
  }
  const disk = new LocalFiles(project.root);
  for (const path of [...ours, ...theirs]) {
    const [local, remote, fetched] = [disk.versionOf(path) ?? null, state.remote(path), downloads.get(path)];
    // What could not be read there is not overwritten.
    if (remote?.hash === '' && !theirs.has(path)) continue;
    conflicts.delete(path);
    here.set(path, local);
    if (theirs.has(path)) overruled.add(path);
    // With the copy's version as the base, only this side has changed.
    else state.setBase(path, remote ? state.baseOf(remote, fetched && textOf(fetched)) : null);
    if (isSame(local, remote)) here.delete(path);
  }
  return ours;
}
