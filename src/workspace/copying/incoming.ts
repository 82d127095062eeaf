import { chmodSync, mkdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import type { Problem } from '../copies.ts';
import { Holds } from '../held.ts';
import type { IgnoreRules } from '../ignore-rules.ts';
import { checkLimits } from '../limits.ts';
import { LocalFiles } from '../local-files.ts';
import type { Staged } from '../local-writes.ts';
import { inTurn } from '../lock.ts';
import { onDisk, parentOf, TEMPORARY_PREFIX, toText } from '../paths.ts';
import type { Project } from '../project.ts';
import { reasonsToHold, withLocalMode } from '../pull.ts';
import { type PulledFile, PullRecord } from '../pulls.ts';
import { isSame, LINK } from '../version.ts';
import { barred, IS_IGNORED, lookAtNamed, shownPath } from './project-path.ts';
import { pathsBelow } from './stage.ts';

interface Context {
  readonly project: Project;
  readonly rules: IgnoreRules;
  readonly signal: AbortSignal;
}

export interface IncomingRequest extends Context {
  /** Holds what has arrived, under the paths that it is to have in the project. */
  readonly stage: string;
  /** The target that it came from. */
  readonly source: string;
  /** Asks the person, and returns the files that may come. Nothing has changed by then. */
  confirmHeld?(held: readonly Problem[], source: string): Promise<readonly Problem[]>;
}

export interface Installed {
  /** With those that were the same already. */
  readonly files: number;
  readonly bytes: number;
  readonly replaced: number;
  readonly ignored: readonly string[];
  readonly held: readonly Problem[];
  readonly failed: readonly Problem[];
}

/** Checks a copy's destination, and gives `stage` the folder that the project has there. */
export async function prepareIncoming({ project, rules }: Context, path: string, stage: string): Promise<void> {
  const kind = lookAtNamed(project, path);
  const folder = kind === 'folder' ? path : parentOf(path);
  if (lookAtNamed(project, folder) !== 'folder')
    throw new EnvhopError('not-found', `There is no folder ${shownPath(folder)} in the local project.`);
  const { paths } = await rules.list();
  const isTracked = folder === '' || [...paths].some((one) => one.startsWith(`${folder}/`));
  if (!isTracked && (await rules.ignoredAmong([`${folder}/`])).size > 0) throw barred(folder, IS_IGNORED);
  mkdirSync(onDisk(stage, folder), { recursive: true });
}

/** Brings files into the project as a pull would, so that `envhop undo` can put back what they replace. */
export async function installIncoming(request: IncomingRequest): Promise<Installed> {
  const { project, source, confirmHeld } = request;
  const arrived: string[] = [];
  for await (const path of pathsBelow(request.stage)) arrived.push(path);
  const { paths } = await request.rules.list();
  const ignored = await request.rules.ignoredAmong(arrived.filter((path) => !paths.has(path)));
  const files = await readStaged(request, arrived, ignored);

  // The lock is free while the person thinks, and the project may change meanwhile.
  const first = confirmHeld && (await inTurn(project, request, () => plan(request, files))).held;
  const agreed = new Set((first?.length ? await confirmHeld?.(first, source) : [])?.map(keyOf));
  return inTurn(project, request, async (signal) => {
    const { writes, held, same } = await plan(request, files, agreed);
    signal.throwIfAborted();
    const failures = await PullRecord.start(project, { target: source }).write(writes);
    const written = writes.filter(({ path }) => !failures.has(path));
    const present = [...same, ...written.flatMap(({ after }) => after ?? [])];
    return {
      files: present.length,
      bytes: present.reduce((sum, { mode, size }) => sum + (mode === LINK ? 0 : size), 0),
      replaced: written.filter(({ before }) => before).length,
      ignored: [...ignored].sort().map(toText),
      held,
      failed: [...failures].map(([path, reason]) => ({ path: toText(path), reason })),
    };
  });
}

async function readStaged({ stage, signal }: IncomingRequest, arrived: readonly string[], ignored: Set<string>) {
  const disk = new LocalFiles(stage);
  const found = new Map(arrived.toSorted().map((path) => [path, (!ignored.has(path) && disk.file(path)) || null]));
  checkLimits('That copy would bring', new Map([...found].filter(([, file]) => file)));
  const files = new Map<string, Staged>();
  for (const [path, file] of found) {
    if (!file) continue;
    signal.throwIfAborted();
    // A file that its owner cannot read would stop every later sync.
    if (file.mode !== LINK) chmodSync(onDisk(stage, path), file.mode | 0o400);
    const version = disk.versionOf(path);
    if (!version) continue;
    const source = file.mode === LINK ? (disk.readLink(path) ?? '') : plainName(stage, path, files.size);
    files.set(path, { ...version, source });
    await nextTurn();
  }
  return files;
}

/** A staged file's path has to be ordinary text. Names like the new one are reserved, so no file has it. */
function plainName(stage: string, path: string, number: number): string {
  const name = join(stage, `${TEMPORARY_PREFIX}${basename(stage)}-${number}`);
  renameSync(onDisk(stage, path), name);
  return name;
}

async function plan({ project, rules }: Context, files: ReadonlyMap<string, Staged>, agreed = new Set<string>()) {
  const disk = new LocalFiles(project.root);
  const [changes, same]: [PulledFile[], Staged[]] = [[], []];
  const { paths } = await rules.list();
  const ignoresCase = disk.ignoresCase(paths);
  for (const [path, file] of files) {
    // A file under another spelling is not this one, and writing refuses to replace it.
    const before = ((!ignoresCase || disk.hasExactName(path)) && disk.versionOf(path)) || null;
    const after = withLocalMode(file, before?.mode);
    if (isSame(before, after)) same.push(after);
    else changes.push({ path, before, after });
    await nextTurn();
  }
  const links = [...paths].filter((path) => disk.file(path)?.mode === LINK);
  const holdsOf = () => Holds.of(project, rules.repositories, links);
  const reasons = await reasonsToHold({ holdsOf, rules }, changes);
  const isHeld = ({ path }: PulledFile) => reasons.has(path) && !agreed.has(keyOf(problemOf(path)));
  const problemOf = (path: string): Problem => ({ path: toText(path), reason: reasons.get(path) ?? '' });
  const held = changes.filter(isHeld).map(({ path }) => problemOf(path));
  return { writes: changes.filter((change) => !isHeld(change)), held, same };
}

const keyOf = ({ path, reason }: Problem): string => `${path}\0${reason}`;
