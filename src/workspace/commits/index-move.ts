// When the local branch moves, the index follows for the paths that the commits changed, and for no other.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { MAX_MERGE_BYTES, merge } from '../merge.ts';
import { foldersAbove } from '../paths.ts';
import type { LocalRepository } from './local-repository.ts';
import { type Entry, idOf, modeOf, type TreeChange } from './tree-changes.ts';

export interface IndexMove {
  readonly changes: readonly TreeChange[];
  /** Those of them that replace something staged. */
  readonly staged: readonly TreeChange[];
  /** Those of the staged ones that could not be merged with the commits. */
  readonly overruled: readonly TreeChange[];
  /** Paths outside a sparse checkout, which must not come to look deleted. */
  readonly skipped: readonly string[];
}

/** An editor's `git status` holds the lock for moments. */
const LOCK_WAIT_MS = 1000;

/**
 * Returns `undefined` if one of the paths has an unresolved conflict, or a staged file would be pushed out by a folder
 * or the reverse. `earlier` are staged changes to take back.
 */
export async function planIndexMove(
  local: LocalRepository,
  committed: readonly TreeChange[],
  earlier: readonly TreeChange[] = [],
): Promise<IndexMove | undefined> {
  const { entries, unmerged, sparse } = await readIndex(local);
  const [changes, staged, overruled]: [TreeChange[], TreeChange[], TreeChange[]] = [[], [], []];
  const restored = new Map(earlier.map((change) => [change.path, change]));
  for (const { path, before, after } of committed) {
    if (unmerged.has(path)) return undefined;
    const current = entries.get(path) ?? null;
    const known = restored.get(path);
    if (known?.after === current) changes.push({ path, before: current, after: known.before });
    else if (current === before) changes.push({ path, before, after });
    else {
      const merged = current === after ? after : await mergeEntries(local, before, current, after);
      const change = { path, before: current, after: merged ?? after };
      for (const list of [changes, staged, ...(merged === undefined ? [overruled] : [])]) list.push(change);
    }
  }
  for (const { path, after } of changes) after ? entries.set(path, after) : entries.delete(path);
  if ([...entries.keys()].some((path) => foldersAbove(path).some((folder) => entries.has(folder)))) return undefined;
  const skipped = changes.filter(({ path, after }) => after && sparse.has(path)).map(({ path }) => path);
  return { changes, staged, overruled, skipped };
}

/**
 * The index goes first: if envhop is killed in between, the next pull finds the branch unmoved and does the rest.
 * If `moveBranch` fails, the index is put back.
 */
export async function moveIndexAndBranch(local: LocalRepository, move: IndexMove, moveBranch: () => Promise<void>) {
  const lock = `${await local.pathOf('index')}.lock`;
  for (let waited = 0; existsSync(lock); waited += 50) {
    if (waited >= LOCK_WAIT_MS) throw new EnvhopError('busy', `Another git is running here, or has left ${lock}.`);
    await sleep(50);
  }
  await writeIndex(local, move, 'after');
  try {
    await moveBranch();
  } catch (error) {
    await writeIndex(local, move, 'before').catch(dropError('putting the index back'));
    throw error;
  }
  await local.run(['update-index', '-q', '--refresh'], '', [1]).catch(dropError('refreshing the index'));
}

async function writeIndex(local: LocalRepository, { changes, skipped }: IndexMove, side: 'before' | 'after') {
  const lines = changes
    .filter(({ before, after }) => before !== after)
    .map((change) => `${change[side] ?? `0 ${idOf(change.before ?? change.after ?? '')}`}\t${change.path}\0`);
  await local.run(['update-index', '-z', '--index-info'], lines.join(''));
  if (skipped.length > 0)
    await local.run(['update-index', '--skip-worktree', '-z', '--stdin'], `${skipped.join('\0')}\0`);
}

async function readIndex(local: LocalRepository) {
  const index = { entries: new Map<string, string>(), unmerged: new Set<string>(), sparse: new Set<string>() };
  const output = await local.run(['ls-files', '-z', '-t', '--stage']);
  for (const [, tag, entry = '', stage, path = ''] of output.matchAll(/(.) (\d{6} \w+) (\d)\t([^\0]*)\0/g)) {
    if (stage === '0') index.entries.set(path, entry);
    else index.unmerged.add(path);
    if (tag === 'S') index.sparse.add(path);
  }
  return index;
}

async function mergeEntries(local: LocalRepository, base: Entry, ours: Entry, theirs: Entry) {
  if (!base || !ours || !theirs) return undefined;
  const contents: Buffer[] = [];
  for (const entry of [base, ours, theirs]) {
    if (!modeOf(entry).startsWith('100') || (await local.sizeOf(idOf(entry))) > MAX_MERGE_BYTES) return undefined;
    contents.push(await local.blob(idOf(entry)));
  }
  const merged = merge(...(contents as [Buffer, Buffer, Buffer]));
  if (!merged) return undefined;
  const id = await local.run(['hash-object', '-w', '--no-filters', '--stdin'], merged.toString('latin1'));
  return `${modeOf(modeOf(ours) === modeOf(base) ? theirs : ours)} ${id.trim()}`;
}
