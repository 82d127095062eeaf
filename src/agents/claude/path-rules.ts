// Where a rule such as `Read(./secrets/**)` holds in a target.
import { homedir } from 'node:os';
import { posix } from 'node:path';
import picomatch from 'picomatch';

/** What is known of a target's folders. */
export interface Site {
  /** Where relative paths start. */
  readonly cwd?: string;
  readonly home?: string;
  /** The folder that stands for the local project: the one that the thread entered. */
  readonly root?: string;
  /** The project's copy, if it was brought along. */
  readonly copy?: string;
}

const AS_GITIGNORE = { dot: true, nocase: true, nobrace: true, noextglob: true, nonegate: true };

export const isInside = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.replace(/\/?$/, '/'));

/** The path on this machine that Claude Code's rules and modes should judge in place of one in the target. */
export function standInFor(path: string, { root, home }: Site): string {
  if (root && isInside(root, path)) return posix.join(process.cwd(), posix.relative(root, path));
  return home && isInside(home, path) ? posix.join(homedir(), posix.relative(home, path)) : path;
}

/** Stays relative if the folder that it starts in is not known. */
export function absoluteIn({ cwd, home }: Site, path: string): string {
  if (/^~(\/|$)/.test(path)) return posix.join(home ?? '.', path.slice(1));
  return posix.join(path.startsWith('/') ? '/' : (cwd ?? '.'), path);
}

/**
 * For rules that forbid or ask. An agent picks its own folder in a target, so envhop cannot know which one is the
 * project. A pattern that starts at the project therefore holds in every folder.
 */
export function pathMatcher(pattern: string, site: Site): (path: string) => boolean {
  const matcher = (glob: string) => {
    const stem = glob.replace(/\/+$/, '').replace(/(?<!\\)[()|]/g, '\\$&') || '**';
    return picomatch([stem, `${stem}/**`], AS_GITIGNORE);
  };
  const fromTop = (glob: string) => {
    const matches = matcher(glob.replace(/^\/+/, ''));
    return (path: string) => matches(path.replace(/^\//, ''));
  };
  if (pattern.startsWith('//')) {
    const matches = fromTop(pattern);
    return (path) => matches(path) || matches(standInFor(path, site));
  }
  if (pattern.startsWith('~/') && site.home) {
    const { home } = site;
    const matches = fromTop(pattern.slice(1));
    const below = (folder: string, path: string) => isInside(folder, path) && matches(posix.relative(folder, path));
    return (path) => below(home, path) || below(homedir(), standInFor(path, site));
  }
  const matches = matcher(`**/${pattern.replace(/^((~|\.{0,2})\/)+/, '')}`);
  const isFloating = /^(\*\*\/|[^/]+\/?$)/.test(pattern);
  return (path) => matches(withoutTop(path, site, isFloating));
}

/** Leaves out the folders that cannot lie in a project, or `./data/**` would hold for all of `/data/app`. */
function withoutTop(path: string, { copy, home, root }: Site, isFloating: boolean): string {
  const top = [copy, home].find((folder) => folder && isInside(folder, path));
  if (top) return posix.relative(top, path);
  return path.replace(isFloating || root === '/' ? /^\// : /^\/([^/]+\/)?/, '').replace(/^(\.\.\/)+/, '');
}
