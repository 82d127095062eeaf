import { EnvhopError } from '../config/error.ts';

/** Writes words so that a POSIX shell reads back exactly those words. */
export function quote(...words: readonly string[]): string {
  if (words.some((word) => word.includes('\0'))) throw new EnvhopError('A name or argument cannot hold a NUL byte.');
  return words.map((word) => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

/** One shell command that runs a script of envhop's with data as `$1`, `$2` and so on. */
export function withArguments(script: string, args: readonly string[]): string {
  // Through eval, a syntax error fails that script and not the shell that reads it.
  return `set -- ${quote(...args)}; eval ${quote(script)}`;
}
