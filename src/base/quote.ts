import { isUtf8 } from 'node:buffer';
import { EnvhopError } from './error.ts';
import type { Script } from './script.ts';

/** Writes words so that a POSIX shell reads back exactly those words. */
export function quote(...words: readonly string[]): string {
  if (words.some((word) => word.includes('\0')))
    throw new EnvhopError('invalid-input', 'A name or argument cannot hold a NUL byte.');
  return words.map((word) => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

/** One shell command that runs a script of envhop's with data as `$1`, `$2` and so on. */
export function withArguments(script: Script, args: readonly string[]): string {
  // Through eval, a syntax error fails that script and not the shell that reads it.
  return `set -- ${quote(...args)}; eval ${quote(script.text)}`;
}

/** The one argument with which `printf` prints exactly these bytes. Data travels so, since a shell reads ahead. */
export function printfWord(bytes: Buffer): string {
  const isText = isUtf8(bytes);
  // A leading "-" would be an option.
  const special = isText ? /^-|[^\n -~\u0080-\uffff]|['%\\]/g : /^-|[^\n -~]|['%\\]/g;
  const octal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `'${bytes.toString(isText ? 'utf8' : 'latin1').replace(special, octal)}'`;
}
