import { posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';

const ENTER = `case $2 in '~' | '~/'*) set -- "$1" "$HOME\${2#?}" ;; esac
case $2 in /*) cd "$2" ;; *) cd "$1/$2" ;; esac && printf %s "$PWD"`;

/** Returns the absolute path of a folder in the target, taking a relative one from `base`. */
export async function resolveFolder(link: Link, base: string, folder: string): Promise<string> {
  const { status, stdout } = await link.run(ENTER, [base, folder]);
  const path = stdout.toString();
  if (status !== 0 || !posix.isAbsolute(path)) {
    const name = plainLine(folder === '.' ? base : folder);
    throw new EnvhopError(`${link.target.id} has no folder ${name} that this account can enter. Name one that exists.`);
  }
  // The path is shown as the thread's place, where such characters could forge a label.
  if (/[\p{Cc}\p{Cf}]/u.test(path) || path.length > 4096) {
    throw new EnvhopError(`The folder's name in ${link.target.id} holds control characters. Name another folder.`);
  }
  return posix.resolve(path);
}
