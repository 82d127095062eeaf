// A sync notes each change before it makes it. After a kill, the next one finds out which were made.
import { readdirSync, rmSync } from 'node:fs';
import type { CopyState } from './copy-state.ts';
import { LocalFiles } from './local-files.ts';
import { childOf, onDisk, parentOf, TEMPORARY_PREFIX } from './paths.ts';
import { isSame } from './version.ts';

export function settleLocalIntents(root: string, state: CopyState): void {
  const disk = new LocalFiles(root);
  const folders = new Set<string>();
  for (const [path, { side, result, base }] of state.intents) {
    if (side !== 'here') continue;
    if (isSame(disk.versionOf(path), result)) state.setBase(path, base);
    state.intents.delete(path);
    folders.add(parentOf(path));
  }
  for (const folder of folders) {
    const names = disk.look(folder) === 'folder' ? readdirSync(onDisk(root, folder), 'latin1') : [];
    for (const name of names) if (name.startsWith(TEMPORARY_PREFIX)) rmSync(onDisk(root, childOf(folder, name)));
  }
}

/** Call it once the copy's hashes of these paths are known. */
export function settleRemoteIntents(state: CopyState): void {
  for (const [path, { result, base }] of state.intents) {
    if (isSame(state.remote(path), result)) state.setBase(path, base);
    state.intents.delete(path);
  }
}
