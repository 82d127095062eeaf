// Decides what becomes of each path that both sides have changed.
import type { BaseFile } from './copy-state.ts';
import { textOf } from './downloads.ts';
import { LocalFiles } from './local-files.ts';
import type { Staged } from './local-writes.ts';
import { MAX_MERGE_BYTES, merge } from './merge.ts';
import { foldersAbove, toText } from './paths.ts';
import type { Sync } from './sync.ts';
import { type Change, hashOf, isLink, isSame, isSameContent, isSameMode, type Version } from './version.ts';

const OWNER_MAY_RUN = 0o100;

const changedOnBothSides = ({ here, state }: Sync): string[] =>
  [...state.there.keys()].filter((path) => here.has(path));

/** Whose content is needed to tell whether it has changed there, or to merge it. */
export function contentNeeded(sync: Sync): string[] {
  const { state, here } = sync;
  return [...state.there].flatMap(([path, theirs]) => {
    const base = state.base.get(path);
    if (!theirs) return [];
    if (theirs.hash === '' && (here.has(path) || base?.size === theirs.size)) return path;
    const mayMerge = base && base.storedAt >= 0 && here.get(path) && theirs.size <= MAX_MERGE_BYTES;
    return mayMerge ? path : [];
  });
}

/** Adopts what both sides agree on, notes the conflicts, and returns the merges. */
export function reconcile(sync: Sync): Map<string, Staged> {
  const { project, state, here, conflicts } = sync;
  const disk = new LocalFiles(project.root);
  const merges = new Map<string, Staged>();
  for (const path of changedOnBothSides(sync)) {
    const ours = here.get(path) ? (disk.versionOf(path) ?? null) : null;
    const theirs = state.there.get(path) ?? null;
    const base = state.base.get(path);
    const ourText = ours && !isLink(ours) && ours.size <= MAX_MERGE_BYTES ? disk.read(path) : undefined;
    const text = ourText && hashOf(ourText) === ours?.hash ? ourText : undefined;
    here.set(path, ours);
    if (isSame(ours, theirs) || (!base && areTwins(ours, theirs))) {
      state.setBase(path, ours && state.baseOf(ours, text));
      state.there.delete(path);
      here.delete(path);
      continue;
    }
    const merged = base && ours && theirs && mergedFile(sync, path, { base, ours, theirs, text });
    if (merged) merges.set(path, merged);
    else conflicts.set(path, reasonFor(base, ours, theirs));
  }
  findFilesInPlaceOfFolders(sync);
  return merges;
}

function findFilesInPlaceOfFolders({ state, here, tree, conflicts }: Sync): void {
  if (state.there.size === 0 || here.size === 0) return;
  const staysHere = (path: string) => tree.files.has(path) && (here.has(path) || state.there.get(path) !== null);
  const staysThere = (path: string) =>
    Boolean(state.remote(path)) && (state.there.has(path) || here.get(path) !== null);
  const sides = [
    [state.there, staysHere, 'a file here and a folder there'],
    [here, staysThere, 'a folder here and a file there'],
  ] as const;
  for (const [changes, stays, what] of sides) {
    for (const [path, version] of changes) {
      const file = version ? foldersAbove(path).find(stays) : undefined;
      if (file !== undefined) conflicts.set(file, `it is ${what}`).set(path, `${toText(file)} is ${what}`);
    }
  }
}

/** Two checkouts of one file, under different umasks. */
const areTwins = (ours: Change, theirs: Change): boolean =>
  Boolean(ours && theirs && isSameContent(ours, theirs) && ((ours.mode ^ theirs.mode) & OWNER_MAY_RUN) === 0);

interface Sides {
  readonly base: BaseFile;
  readonly ours: Version;
  readonly theirs: Version;
  /** Of `ours`. */
  readonly text: Buffer | undefined;
}

function mergedFile({ state, downloads }: Sync, path: string, { base, ours, theirs, text }: Sides): Staged | undefined {
  if ([base, ours, theirs].some(isLink) || !text) return undefined;
  const [keptOurs, keptTheirs] = [isSameMode(ours.mode, base.mode), isSameMode(theirs.mode, base.mode)];
  if (!keptOurs && !keptTheirs && !isSameMode(ours.mode, theirs.mode)) return undefined;
  const fetched = downloads.get(path);
  const [baseText, theirText] = [state.contents.read(base), fetched && textOf(fetched)];
  const merged = baseText && theirText && merge(baseText, text, theirText);
  return merged && downloads.keep(merged, keptTheirs ? ours.mode : theirs.mode);
}

function reasonFor(base: Version | undefined, ours: Change, theirs: Change): string {
  if (!ours) return 'it was deleted here and changed there';
  if (!theirs) return 'it was changed here and deleted there';
  if (isSameContent(ours, theirs)) return 'each side gave it another mode';
  return base ? 'both sides changed it, and the changes do not merge' : 'each side has a different file of that name';
}
