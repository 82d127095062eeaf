// A path inside a project is relative, and is held as Latin-1 text, a character for each byte, so that any name survives.

export const toBytes = (text: string): string => Buffer.from(text).toString('latin1');

export const toText = (path: string): string => (isAscii(path) ? path : Buffer.from(path, 'latin1').toString());

/** What `node:fs` takes for it. */
export const onDisk = (root: string, path: string): string | Buffer =>
  isAscii(path) ? `${root}/${path}` : Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);

/** The project's own folder is the empty path. */
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const childOf = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

export const isWithin = (path: string, folder: string): boolean =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);

/** The folders above a path, outermost first, without the project's own. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** As a disk sees it that ignores letter case. macOS also ignores invisible characters, and Windows a final dot. */
export function folded(path: string): string {
  const text = isAscii(path)
    ? path
    : toText(path)
        .normalize('NFD')
        .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
        .toUpperCase();
  return text.toLowerCase().replace(/[. ]+(?=\/|$)/g, '');
}

/** Starts the name of a file that a pull is about to move into place. */
export const TEMPORARY_PREFIX = '.envhop-pull-';

/** These never travel: git's own folder under any spelling that a disk could take for it, and envhop's own files. */
export const isReserved = (path: string): boolean =>
  /git|envhop|[\x80-\xff]/i.test(path) &&
  /(^|[/\\])(\.git|git~1)([/\\:]|$)|^\.envhop-sync(\/|$)|(^|\/)\.envhop-pull-/.test(folded(path));

const isAscii = (path: string): boolean => !/[\x80-\xff]/.test(path);
