import { existsSync, realpathSync } from 'node:fs';
import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { LocalFiles } from '../local-files.ts';
import { foldersAbove, isReserved, toBytes, toText } from '../paths.ts';
import type { Project } from '../project.ts';
import { LINK } from '../version.ts';

/** The path inside the project of one that is absolute and normalized, if it is there. Links may lead to the project. */
export function pathInProject({ root }: Project, absolute: string): string | undefined {
  const start = [...foldersAbove(absolute), absolute].find((one) => existsSync(one) && realpathSync(one) === root);
  return start === undefined ? undefined : toBytes(absolute.slice(start.length + 1));
}

/** Says what is at a path that a copy names, and refuses one that it may not name. */
export function lookAtNamed({ root }: Project, path: string): 'file' | 'folder' | undefined {
  if (isReserved(path)) throw barred(path, 'belongs to git or to envhop');
  if (path === '') return 'folder';
  const disk = new LocalFiles(root);
  const link = [...foldersAbove(path), path].find((one) => disk.file(one)?.mode === LINK);
  if (link !== undefined) throw barred(link, 'is a symbolic link');
  const found = disk.look(path);
  if (found === 'other') throw new EnvhopError('wrong-kind', `${shownPath(path)} is a device, a pipe or a socket.`);
  return typeof found === 'object' ? 'file' : found;
}

export const barred = (path: string, problem: string): EnvhopError =>
  new EnvhopError(
    'not-granted',
    `Nothing was copied: ${shownPath(path)} in the local project ${problem}. That needs a grant, which only the ` +
      "person can give: they run `envhop allow 'local'`.",
  );

export const IS_IGNORED = 'is ignored or excluded';

export const shownPath = (path: string): string => visibleLine(toText(path), 200) || '.';
