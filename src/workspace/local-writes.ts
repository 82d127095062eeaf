import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import { LocalFiles } from './local-files.ts';
import { childOf, foldersAbove, isReserved, nameOf, onDisk, parentOf, TEMPORARY_PREFIX } from './paths.ts';
import { type Change, isSame, LINK, type Version } from './version.ts';

/** A version whose content is at hand. */
export interface Staged extends Version {
  /** A file of envhop's own with that content, or for a link, its text. */
  readonly source: string;
}

export const CHANGED_MEANWHILE = 'it was saved here during the sync';

export interface LocalWrite {
  readonly path: string;
  /** What must be there still. */
  readonly before: Change;
  readonly after: Staged | null;
  /** Where to keep the file that was there. */
  readonly backup?: string;
}

/** Changes one path in a project, whole or not at all, and never through a link. Returns why not, if it did not. */
export function writeLocally(root: string, write: LocalWrite): string | undefined {
  const { path, before, after, backup } = write;
  if (isReserved(path)) return 'envhop never writes there';
  const temporary = onDisk(root, childOf(parentOf(path), TEMPORARY_PREFIX + randomUUID().slice(0, 8)));
  try {
    const obstacle = after ? makeRoom(root, path, before) : undefined;
    if (obstacle) return obstacle;
    if (after) stage(after, temporary);
    const files = new LocalFiles(root);
    const stamp = files.file(path)?.stamp;
    if (backup && stamp && before?.mode !== LINK) copyFileSync(onDisk(root, path), backup, constants.COPYFILE_FICLONE);
    // The stamp is taken again last, so that only moments lie between the check and the change.
    if (!isSame(files.versionOf(path), before) || files.file(path)?.stamp !== stamp) return CHANGED_MEANWHILE;
    if (after) renameSync(temporary, onDisk(root, path));
    else if (stamp) removeWithEmptyFolders(root, path);
    return undefined;
  } catch (error) {
    if (hasCode(error, 'ENOSPC', 'EDQUOT')) {
      // A backup lies in the state folder, which may be on another disk.
      if (backup && (error as { dest?: string }).dest === backup) throw error;
      throw new EnvhopError('no-space', `The disk of ${root} is full. Make room there.`);
    }
    const reason = /^E\w+: ([^,]*)/.exec(messageOf(error))?.[1];
    if (reason === undefined) throw error;
    return `it cannot be written here (${reason})`;
  } finally {
    if (after) removeTemporary(root, path, temporary);
  }
}

function makeRoom(root: string, path: string, before: Change): string | undefined {
  for (const folder of foldersAbove(path)) {
    const found = new LocalFiles(root).look(folder);
    if (found === undefined) mkdirSync(onDisk(root, folder));
    else if (found !== 'folder') return 'a file or a link is in the place of its folder here';
  }
  const found = new LocalFiles(root).look(path);
  if (found === undefined || before) return undefined;
  const names = readdirSync(onDisk(root, parentOf(path)), 'latin1');
  if (!names.includes(nameOf(path)))
    return 'its name differs only in letter case from another, and this disk cannot hold both';
  if (found !== 'folder') return found === 'other' ? 'a pipe or a socket is in its place here' : undefined;
  return removeEmptyFolder(root, path) ? undefined : 'a folder is in its place here';
}

function stage({ mode, source }: Staged, temporary: string | Buffer): void {
  if (mode === LINK) symlinkSync(Buffer.from(source, 'latin1'), temporary);
  else {
    copyFileSync(source, temporary, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    chmodSync(temporary, mode);
  }
}

function removeTemporary(root: string, path: string, temporary: string | Buffer): void {
  if (new LocalFiles(root).obstacleAbove(path) === undefined) rmSync(temporary, { force: true });
}

function removeWithEmptyFolders(root: string, path: string): void {
  rmSync(onDisk(root, path));
  foldersAbove(path)
    .toReversed()
    .every((folder) => removeEmptyFolder(root, folder));
}

function removeEmptyFolder(root: string, folder: string): boolean {
  try {
    rmdirSync(onDisk(root, folder));
    return true;
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) traceDropped('removing an empty folder', error);
    return false;
  }
}
