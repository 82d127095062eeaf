// Brings home files that a pull leaves in the copy. They pass the same checks, and `envhop undo` takes them back.
import { writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fetchFiles, hashFiles } from '../../machine/folder-sync.ts';
import type { Problem } from '../copies.ts';
import { withStage } from '../copying/stage.ts';
import { GROWTH, QUICK, stageFetched } from '../downloads.ts';
import { Holds } from '../held.ts';
import { LocalFiles } from '../local-files.ts';
import type { Staged } from '../local-writes.ts';
import { inTurn } from '../lock.ts';
import { childOf, onDisk, toBytes, toText } from '../paths.ts';
import type { Project } from '../project.ts';
import { changeOf, reasonsToHold, withLocalMode } from '../pull.ts';
import { type PulledFile, PullRecord } from '../pulls.ts';
import { bringsSomething, type FileChange, type SyncReport } from '../report.ts';
import type { SyncRequest } from '../sync-request.ts';
import { isLink, isSame, isSameContent, LINK, type Version } from '../version.ts';
import type { Workspace } from '../workspace.ts';
import { type CopyInTarget, findArtifacts } from './find.ts';
import type { ArtifactPattern } from './patterns.ts';

/** At the top of the project. It holds a folder for each of several targets, and is ignored. */
export const APART_FOLDER = 'envhop-artifacts';

export interface ArtifactRequest extends CopyInTarget, Pick<SyncRequest, 'confirmHeld' | 'onProgress' | 'onWait'> {
  /** It has just been pulled. */
  readonly workspace: Workspace;
  readonly patterns: readonly ArtifactPattern[];
  /** The name of a folder in `APART_FOLDER` to put them in. By default each has the path that it has in the copy. */
  readonly apart: string | undefined;
  readonly pulled: SyncReport;
  /** A file that was saved here since the run began stays, and its artifact gets the run's id in its name. */
  readonly run: { readonly id: string; readonly startedAt: number };
}

export interface ArtifactReport {
  /** How many matched, with those that were here already. */
  readonly count: number;
  readonly cameHome: readonly FileChange[];
  /** Each with the name that it got. */
  readonly renamed: readonly { readonly path: string; readonly to: string }[];
  readonly problems: readonly Problem[];
  /** The patterns that matched nothing. */
  readonly unmatched: readonly string[];
}

export async function fetchArtifacts(request: ArtifactRequest): Promise<ArtifactReport> {
  const { workspace, patterns, apart } = request;
  const { tree } = workspace.local;
  const found = await findArtifacts(request, patterns);
  const unmatched = patterns.filter(({ matches }) => ![...found.keys()].some(matches)).map(({ text }) => text);
  const unsettled = new Set([...request.pulled.conflicts, ...request.pulled.held].map(({ path }) => toBytes(path)));
  // What travels is the pull's to merge, or to report.
  const travels = (path: string) => tree.listing.paths.has(path) || tree.files.has(path) || unsettled.has(path);
  const own = [...found].filter(([path]) => apart !== undefined || !travels(path));
  const wanted = await notHereYet(request, new Map(own));
  const report = { count: found.size, unmatched, cameHome: [], renamed: [], problems: [] };
  if (wanted.size === 0) return report;
  return withStage(workspace.project, async (stage) => {
    const [files, holds] = await Promise.all([download(request, wanted, stage), holdsIn(workspace)]);
    const installed = await install(request, files, holds);
    const unread = [...wanted.keys()].filter((path) => !files.has(path));
    const problems = unread.map((path) => ({ path: toText(path), reason: 'it cannot be read there' }));
    return { ...report, ...installed, problems: [...problems, ...installed.problems] };
  });
}

const placeOf = ({ apart }: ArtifactRequest, path: string): string =>
  apart === undefined ? path : childOf(`${APART_FOLDER}/${toBytes(apart)}`, path);

/** A large file that an earlier run brought does not travel again. */
async function notHereYet(request: ArtifactRequest, files: Map<string, Version>): Promise<Map<string, Version>> {
  const { machine, folder, signal } = request;
  const disk = new LocalFiles(request.workspace.project.root);
  const alike = [...files].filter(
    ([path, file]) => !isLink(file) && disk.file(placeOf(request, path))?.size === file.size,
  );
  const large = alike.flatMap(([path, { hash, size }]) => (hash === '' && size > QUICK.bytes ? path : []));
  const hashes = large.length > 0 ? await hashFiles(machine, folder, large, { isQuick: false, signal }) : undefined;
  for (const [path, file] of alike) {
    const hash = file.hash || hashes?.get(path);
    if (hash && isSame(disk.versionOf(placeOf(request, path)), { ...file, hash })) files.delete(path);
    await nextTurn();
  }
  return files;
}

async function download(request: ArtifactRequest, wanted: ReadonlyMap<string, Version>, stage: string) {
  const { machine, folder, signal } = request;
  const totalBytes = [...wanted.values()].reduce((sum, { size }) => sum + size, 0);
  const isQuick = totalBytes < QUICK.bytes && wanted.size < QUICK.files;
  const maxBytes = totalBytes * GROWTH.factor + GROWTH.bytes;
  const progress = { bytes: 0, files: 0, totalBytes };
  const onBytes = (bytes: number) => {
    progress.bytes += bytes;
    request.onProgress?.(progress);
  };
  const files = new Map<string, Staged>();
  for await (const fetched of fetchFiles(machine, folder, [...wanted.keys()], { isQuick, maxBytes, signal })) {
    const source = join(stage, String(progress.files++));
    const file = fetched.kind === 'same-as' ? files.get(fetched.other) : await stageFetched(fetched, source, onBytes);
    if (file) files.set(fetched.path, file);
  }
  return files;
}

function holdsIn({ project, local: { rules, tree } }: Workspace): Promise<Holds> {
  const links = [...tree.files].flatMap(([path, { mode }]) => (mode === LINK ? path : []));
  return Holds.of(project, rules.repositories, links);
}

async function install(
  request: ArtifactRequest,
  files: ReadonlyMap<string, Staged>,
  holds: Holds,
): Promise<Pick<ArtifactReport, 'cameHome' | 'renamed' | 'problems'>> {
  const { project, local } = request.workspace;
  const { changes, renamed } = await plan(request, files);
  const reasons = await reasonsToHold({ holdsOf: async () => holds, rules: local.rules }, changes);
  const isAgreed = reasons.size > 0 && (await request.confirmHeld?.(problemsIn(reasons)));
  if (isAgreed) reasons.clear();
  const writes = changes.filter(({ path }) => !reasons.has(path));
  const failures = await inTurn(project, request, async () => {
    const failed = await recordFor(request).write(writes);
    if (request.apart !== undefined && new LocalFiles(project.root).look(APART_FOLDER) === 'folder') ignoreAll(project);
    return failed;
  });
  const held = problemsIn(reasons).map(({ path, reason }) => ({ path, reason: `it is held, since ${reason}` }));
  return {
    cameHome: writes.filter(({ path }) => !failures.has(path)).map((file) => changeOf(file, false)),
    renamed,
    problems: [...held, ...problemsIn(failures)],
  };
}

async function plan(request: ArtifactRequest, files: ReadonlyMap<string, Staged>) {
  const disk = new LocalFiles(request.workspace.project.root);
  const ignoresCase = disk.ignoresCase([]);
  // A file under another spelling is not this one, and writing refuses to replace it.
  const versionAt = (path: string) => ((!ignoresCase || disk.hasExactName(path)) && disk.versionOf(path)) || null;
  const changes: PulledFile[] = [];
  const renamed = [];
  for (const [source, file] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    let path = placeOf(request, source);
    let before = versionAt(path);
    if (before && !isSameContent(before, file) && (disk.file(path)?.changedAt ?? 0) > request.run.startedAt) {
      const extension = posix.extname(path);
      const beside = `${path.slice(0, path.length - extension.length)}.${request.run.id}${extension}`;
      renamed.push({ path: toText(path), to: toText(beside) });
      [path, before] = [beside, versionAt(beside)];
    }
    const after = withLocalMode(file, before?.mode);
    if (!isSame(before, after)) changes.push({ path, before, after });
    await nextTurn();
  }
  return { changes, renamed };
}

/** One undo takes back a run's changes and its artifacts. */
function recordFor({ workspace: { project }, pulled }: ArtifactRequest): PullRecord {
  const last = bringsSomething(pulled) ? PullRecord.last(project) : undefined;
  return last?.pull.target === pulled.target ? last : PullRecord.start(project, { target: pulled.target });
}

function ignoreAll({ root }: Project): void {
  const rules = `${APART_FOLDER}/.gitignore`;
  if (new LocalFiles(root).look(rules) === undefined) writeFileSync(onDisk(root, rules), '*\n', { flag: 'wx' });
}

const problemsIn = (reasons: ReadonlyMap<string, string>): Problem[] =>
  [...reasons].map(([path, reason]) => ({ path: toText(path), reason }));
