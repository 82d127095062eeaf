// What envhop has fetched of Codex and Claude Code, on this machine.
//
//   NAME/                       a whole download. It appears by one rename
//   NAME.part-XXXXXX/           one on its way
//   FOLDER/.in-use/1-PID-HOST   says, in format 1, that this process needs the folder
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { hasCode } from '../../../base/error.ts';
import { stateFolder } from '../../../base/folders.ts';
import { traceDropped } from '../../../base/trace.ts';
import type { Platform } from '../runtime/platform.ts';

const MARKS = '.in-use';

export const downloadsFolder = (): string => join(stateFolder(), 'runtimes');

/** The name of a package's folder, here and in targets. */
export const packageName = (version: string, { npm, edition }: Platform): string =>
  `codex-${version}-${npm}${edition === 'runtime' ? '' : `-${edition}`}`;

export const downloadFolder = (version: string, platform: Platform): string =>
  join(downloadsFolder(), packageName(version, platform));

export const hasFiles = (folder: string, { files }: Pick<Platform, 'files'>): boolean =>
  files.every((name) => existsSync(join(folder, name)));

/** The folders that a live envhop is using or filling, which `envhop clean` must keep. */
export function downloadsInUse(): string[] {
  return entriesOf(downloadsFolder())
    .map((name) => join(downloadsFolder(), name))
    .filter(isInUse);
}

export const isInUse = (folder: string): boolean => entriesOf(join(folder, MARKS)).some(isLive);

/** The mark holds until this process ends, however it ends. */
export function markInUse(folder: string): void {
  const marks = join(folder, MARKS);
  try {
    for (const mark of entriesOf(marks).filter((name) => !isLive(name))) rmSync(join(marks, mark), { force: true });
    mkdirSync(marks, { recursive: true });
    writeFileSync(join(marks, `1-${process.pid}-${hostname()}`), '');
  } catch (error) {
    // A folder that cannot be written, such as one in an image, can still be used.
    traceDropped('marking a download as in use', error);
  }
}

/** A mark of another format or another machine cannot be judged, so it counts. */
function isLive(mark: string): boolean {
  const [, pid, host] = /^1-([1-9]\d*)-(.*)$/.exec(mark) ?? [];
  if (host !== hostname()) return true;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

export function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) traceDropped('listing downloads', error);
    return [];
  }
}
