import { isLocal, type Target } from '../../hops/target.ts';
import type { Place } from '../../threads/place.ts';
import type { Thread } from '../../threads/thread.ts';
import { isInside, type Site } from './path-rules.ts';

/** Claude Code's working directory, as it were: reads in it are not asked about, nor edits under `acceptEdits`. */
function rootOf({ cwd, entered = cwd, workspace }: Place): string {
  return workspace && isInside(workspace.folder, entered) ? workspace.folder : entered;
}

export function siteOf(thread: Thread, target: Target, home?: string): Site {
  const place = thread.placeIn(target);
  const copy = isLocal(target) ? process.cwd() : place?.workspace?.folder;
  return { cwd: place?.cwd, home, root: place && rootOf(place), copy };
}

/** For a `cd`, which leaves the working directory as it is. */
export function changeFolder(thread: Thread, cwd: string): Promise<void> {
  const { place } = thread;
  return thread.setPlace({ ...place, cwd, entered: place.entered ?? place.cwd });
}
