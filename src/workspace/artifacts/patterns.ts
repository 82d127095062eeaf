// What `--artifact` names. Patterns are matched here, so a target cannot make one mean more than it says.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { foldersAbove, isReserved, isWithin, toBytes, toText } from '../paths.ts';

export interface ArtifactPattern {
  /** As it was typed. */
  readonly text: string;
  /** The path in the project that holds every match. */
  readonly base: string;
  /** How many levels below `base` a match can lie, if that is known. */
  readonly depth: number | undefined;
  /** Whether it names this path, or a folder that holds it. */
  matches(path: string): boolean;
}

const MAX_LENGTH = 1000;
/** Matching takes time that grows steeply with their number. */
const MAX_STARS = 8;

/** `from` is the folder of the project that the pattern starts in. */
export function parseArtifactPattern(text: string, from: string): ArtifactPattern {
  const refuse = (fault: string) =>
    new EnvhopError('invalid-input', `The artifact "${visibleLine(text, 80)}" ${fault}.`);
  if (text === '') throw refuse('is empty');
  if (text.length > MAX_LENGTH || (text.match(/\*+/g) ?? []).length > MAX_STARS)
    throw refuse(`has over ${MAX_LENGTH} characters, or over ${MAX_STARS} wildcards`);
  if (/^(\/|~\/)/.test(text)) throw refuse('must be a path from this folder. For any other, use `envhop cp`');
  if (text.startsWith('!')) throw refuse('starts with "!", and patterns cannot leave files out');
  const names = text.split('/').filter((name) => name !== '' && name !== '.');
  const firstWild = names.findIndex((name) => /[*?[{\\]/.test(name));
  const wild = firstWild < 0 ? [] : names.splice(firstWild);
  const start = posix.join(from, ...names);
  const base = start === '.' ? '' : toBytes(start);
  if (isWithin(base, '..') || wild.includes('..')) throw refuse('leads out of the project. Use `envhop cp` for that');
  if (isReserved(base)) throw refuse("is in git's or envhop's own folder, which never travels");
  if (wild.length === 0) return { text, base, depth: undefined, matches: (path) => isWithin(path, base) };

  // To picomatch these would be a regular expression's, and to a shell's pattern they are plain.
  const glob = wild.join('/').replace(/\\.|[()|"]/gs, (found) => (found.length === 1 ? `\\${found}` : found));
  const isMatch = picomatch(glob, { noextglob: true, nonegate: true, posix: true, flags: 's' });
  return {
    text,
    base,
    depth: glob.includes('**') ? undefined : wild.length,
    matches(path) {
      if (path === base || !isWithin(path, base)) return false;
      const inner = toText(path.slice(base ? base.length + 1 : 0));
      return [inner, ...foldersAbove(inner)].some((one) => isMatch(one));
    },
  };
}
