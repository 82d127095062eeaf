import { posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import type { MakeFolderOptions, RemoveOptions, Walk, WalkOptions } from '../../files.ts';
import ENTER_FOLDER from './enter-folder.sh';
import { cannot } from './errors.ts';
import MAKE_FOLDER from './make-folder.sh';
import REMOVE from './remove.sh';
import WALK from './walk.sh';

const MAX_PATH = 4096;
const MAX_WALK_BYTES = 4 << 20;

const flag = (isSet: boolean | undefined): string => (isSet ? 'yes' : '');

/** Returns the absolute path of a folder in the target, taking a relative one from `base`. */
export async function resolveFolder(link: Link, base: string, folder: string): Promise<string> {
  const { status, stdout } = await link.run(ENTER_FOLDER, [base, folder]);
  const [path, { id }] = [stdout.toString(), link.target];
  if (status !== 0 || !posix.isAbsolute(path)) {
    const name = plainLine(folder === '.' ? base : folder);
    throw new EnvhopError(
      'not-found',
      `${id} has no folder ${name} that this account can enter. Name one that exists.`,
    );
  }
  // The path is shown as the thread's place, where such characters could forge a label.
  if (/[\p{Cc}\p{Cf}]/u.test(path) || path.length > MAX_PATH) {
    throw new EnvhopError('refused', `The folder's name in ${id} holds control characters. Name another folder.`);
  }
  return posix.resolve(path);
}

export async function makeFolder(link: Link, path: string, options: MakeFolderOptions = {}): Promise<void> {
  const { status, stderr } = await link.run(MAKE_FOLDER, [path, flag(options.recursive), flag(options.private)]);
  if (status !== 0) throw cannot('make', path, stderr);
}

export async function remove(link: Link, path: string, { recursive, force }: RemoveOptions = {}): Promise<void> {
  const { status, stderr } = await link.run(REMOVE, [path, flag(recursive), flag(force)]);
  if (status !== 0) throw cannot('remove', path, stderr);
}

export async function walk(link: Link, root: string, { depth, followLinks, skipHidden }: WalkOptions): Promise<Walk> {
  const args = [root, String(depth), flag(followLinks), skipHidden ? '.*' : '', String(MAX_WALK_BYTES)];
  const { status, stdout } = await link.run(WALK, args);
  if (status !== 0) throw new EnvhopError('not-found', `There is no folder ${plainLine(root)} that can be entered.`);
  const kinds = new Map<string, 'file' | 'folder'>();
  const names = stdout.toString().split('\0').slice(0, -1);
  for (const name of names.sort()) kinds.set(name, kinds.has(name) ? 'folder' : 'file');
  const entries = [...kinds].map(([name, kind]) => ({ name: name.slice('./'.length), kind }));
  return { entries, truncated: stdout.length >= MAX_WALK_BYTES };
}
