import { isLocal, type Target } from '../../hops/target.ts';
import type { Place } from '../../threads/place.ts';
import type { Thread } from '../../threads/thread.ts';
import { isInside, type Site } from './path-rules.ts';

/** For each place that a `cd` has led to, the folder that the thread had entered. */
const roots = new WeakMap<Place, string>();

/** Claude Code's working directory, as it were: reads in it are not asked about, nor edits under `acceptEdits`. */
function rootOf(place: Place): string {
  const { cwd, workspace } = place;
  return workspace && isInside(workspace.folder, cwd) ? workspace.folder : (roots.get(place) ?? cwd);
}

export function siteOf(thread: Thread, target: Target, home?: string): Site {
  const place = thread.placeIn(target);
  const copy = isLocal(target) ? process.cwd() : place?.workspace?.folder;
  return { cwd: place?.cwd, home, root: place && rootOf(place), copy };
}

export async function changeFolder(thread: Thread, cwd: string): Promise<void> {
  const [root, place] = [rootOf(thread.place), { ...thread.place, cwd }];
  if (isInside(root, cwd)) roots.set(place, root);
  await thread.setPlace(place);
}
