// `copy` of `envhop.toml`: ignored files of the user's checkout that another checkout needs too.
import { constants, cpSync, lstatSync, mkdirSync, mkdtempSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { copy } from '../../machine/copy.ts';
import type { Machine } from '../../machine/machine.ts';
import { foldersAbove } from '../../workspace/paths.ts';
import type { Git } from '../git.ts';

type Tell = (note: string) => void;

/** Only ignored files, since a worker could commit any other. */
export async function findFiles(own: Git, entries: readonly string[], tell: Tell): Promise<string[]> {
  const found = new Set<string>();
  for (const entry of entries) {
    const pattern = entry.replace(/^\.?\/+|\/+$/g, '') || '.';
    const pathspecs = ['--', `:(glob)${pattern}`, `:(glob)${pattern}/**`];
    const ignored = await listFiles(own, '--others', '--ignored', '--exclude-standard', ...pathspecs);
    for (const path of ignored) found.add(path.replace(/\/$/, ''));
    if (ignored.length > 0) continue;
    const isUntracked = (await listFiles(own, '--others', ...pathspecs)).length > 0;
    const why = isUntracked
      ? 'git does not ignore it, so a worker could commit it. Add it to .gitignore'
      : 'it matches no ignored file in your checkout';
    tell(`Warning: envhop.toml's copy entry "${plainLine(entry)}" is left out: ${why}.`);
  }
  return [...found];
}

/** What the other checkout tracks stays as it is, and nothing is written through a link that it holds. */
export async function copyHere(own: Git, paths: readonly string[], folder: string): Promise<void> {
  if (paths.length === 0) return;
  const tracked = await listFiles(own.at(folder));
  const taken = new Set(tracked.flatMap((path) => [path, ...foldersAbove(path)]));
  const isFolderOrFree = (path: string) =>
    lstatSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory() ?? true;
  for (const path of paths) {
    if (!taken.has(path) && foldersAbove(path).every(isFolderOrFree)) place(own.folder, path, folder);
  }
}

/** A link stays a link, so nothing from outside the project travels. */
export async function copyThere(own: Git, paths: readonly string[], machine: Machine, folder: string): Promise<void> {
  const stage = mkdtempSync(join(tmpdir(), 'envhop-copy-'));
  try {
    for (const path of paths) place(own.folder, path, stage);
    await copy({ machine: localOf(machine), path: `${stage}/.` }, { machine, path: folder });
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

const localOf = (machine: Machine): Machine => (machine.parent ? localOf(machine.parent) : machine);

const listFiles = async (git: Git, ...options: string[]): Promise<string[]> =>
  (await git.must('ls-files', '-z', ...options)).split('\0').filter(Boolean);

function place(root: string, path: string, folder: string): void {
  const [from, to] = [join(root, path), join(folder, path)];
  try {
    mkdirSync(dirname(to), { recursive: true });
    rmSync(to, { recursive: true, force: true });
    if (lstatSync(from).isSymbolicLink()) symlinkSync(linkFor(root, from), to);
    else {
      const mode = constants.COPYFILE_FICLONE;
      cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, mode });
    }
  } catch (error) {
    const message = `Cannot copy ${path}, which envhop.toml lists: ${messageOf(error)}`;
    throw new EnvhopError('failed', plainLine(message, 1000), { cause: error });
  }
}

/** A link within the project leads to the new checkout's file, and any other to where it led before. */
function linkFor(root: string, link: string): string {
  const destination = resolve(dirname(link), readlinkSync(link));
  const fromRoot = relative(root, destination);
  const isOutside = /^\.\.(\/|$)/.test(fromRoot) || isAbsolute(fromRoot);
  return isOutside ? destination : relative(dirname(link), destination) || '.';
}
