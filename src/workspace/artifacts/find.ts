import { EnvhopError } from '../../base/error.ts';
import { formatBytes } from '../../base/text.ts';
import { type Scan, scanFolder } from '../../machine/folder-sync.ts';
import type { Machine } from '../../machine/machine.ts';
import { MAX_FILES } from '../limits.ts';
import { isReserved, parentOf } from '../paths.ts';
import { filesOf } from '../summary.ts';
import { LINK, type Version } from '../version.ts';
import type { ArtifactPattern } from './patterns.ts';

/** Above a workspace's limit, since checkpoints are large. */
const MAX_ARTIFACT_BYTES = 200e9;
const MAX_NAMED_FOLDERS = 500;

export interface CopyInTarget {
  readonly machine: Machine;
  /** Its real path. */
  readonly folder: string;
  readonly signal: AbortSignal;
}

/** Returns the copy's files and links that match. Only small ones have a hash. It lists no deeper than it must. */
export async function findArtifacts(copy: CopyInTarget, patterns: readonly ArtifactPattern[]) {
  const found = new Map<string, Version>();
  const take = (pattern: ArtifactPattern, { entries, hashes }: Scan) => {
    for (const [path, { kind, mode, size }] of entries) {
      if (isReserved(path) || !pattern.matches(path)) continue;
      if (kind === 'file') found.set(path, { mode, size, hash: hashes.get(path) ?? '' });
      if (kind === 'link') found.set(path, { mode: LINK, size, hash: '' });
    }
  };
  const search = async (pattern: ArtifactPattern) => {
    const { base, depth, matches } = pattern;
    const top = await list(copy, [base], depth);
    take(pattern, top);
    const isOutermost = (path: string) => matches(path) && !matches(parentOf(path));
    const folders = [...top.entries].flatMap(([path, { kind }]) =>
      kind === 'folder' && isOutermost(path) ? path : [],
    );
    if (depth !== undefined && folders.length > 0)
      take(pattern, await list(copy, folders.length > MAX_NAMED_FOLDERS ? [base] : folders, undefined));
  };
  await Promise.all(patterns.map(search));
  const bytes = [...found.values()].reduce((sum, { size }) => sum + size, 0);
  if (found.size <= MAX_FILES && bytes <= MAX_ARTIFACT_BYTES) return found;
  throw new EnvhopError(
    'over-limit',
    `The artifacts in ${copy.machine.target.id} come to ${filesOf(found.size)} and ${formatBytes(bytes)}, and the ` +
      `limit is ${filesOf(MAX_FILES)} and ${formatBytes(MAX_ARTIFACT_BYTES)}. Fetch them with \`envhop cp\`.`,
  );
}

/** With no marker's name, a scan reports all and changes nothing. One with no bound may be slow, so it gets a stream. */
function list({ machine, folder, signal }: CopyInTarget, only: readonly string[], depth: number | undefined) {
  const unmarked = { name: '', project: '', id: '', count: 0, since: 0, skipped: [] };
  const isQuick = depth !== undefined || !only.includes('');
  return scanFolder(machine, { ...unmarked, folder, only, depth, isQuick, signal });
}
