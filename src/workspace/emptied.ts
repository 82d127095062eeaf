import type { CopyState } from './copy-state.ts';

/** Whether the copy has lost all its files. `rm -rf *` leaves those whose names start with a dot. */
export function isEmptied({ base, there }: CopyState): boolean {
  const isVisible = (path: string) => !path.startsWith('.');
  for (const [path, version] of there) if (version && isVisible(path)) return false;
  let hasLostVisible = false;
  let hasHidden = false;
  for (const path of base.keys()) {
    const isLost = there.get(path) === null;
    if (isVisible(path) && !isLost) return false;
    hasLostVisible ||= isVisible(path);
    hasHidden ||= !isVisible(path) && !isLost;
  }
  return hasLostVisible || (base.size > 0 && !hasHidden);
}

/** What is missing there is then new here, and so is sent again. */
export function forgetDeletions(state: CopyState): void {
  for (const [path, version] of state.there) if (!version) state.setBase(path, null);
}
