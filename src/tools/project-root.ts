import { posix } from 'node:path';
import type { Machine } from '../machine/machine.ts';
import type { Workplace } from './tool.ts';

const roots = new WeakMap<Machine, Map<string, string>>();

/** The root of the git repository around the working folder, or else that folder. It is looked up once for a link. */
export async function projectRoot({ machine, cwd }: Workplace): Promise<string> {
  const known = roots.get(machine) ?? new Map<string, string>();
  roots.set(machine, known);
  const root = known.get(cwd) ?? (await lookUp(machine, cwd));
  known.set(cwd, root);
  return root;
}

/** The folders of those absolute paths that lie in none of `roots`. A path that is a folder stands for itself. */
export async function foldersOutside(machine: Machine, roots: string[], paths: string[]): Promise<string[]> {
  const outside = paths.filter((path) => !roots.some((root) => `${path}/`.startsWith(`${root}/`)));
  const found = outside.length > 0 ? await machine.describe(outside) : [];
  return [...new Set(outside.map((path, at) => (found[at]?.kind === 'folder' ? path : posix.dirname(path))))];
}

/** The root is cut from `cwd`, so it is spelt the same way, and a target cannot name some other folder. */
async function lookUp(machine: Machine, cwd: string): Promise<string> {
  const { status, stdout } = await machine.run(['git', '-C', cwd, 'rev-parse', '--show-prefix']);
  const below = `/${stdout.toString().replace(/\/?\n$/, '')}`;
  return (status === 0 && cwd.endsWith(below) && cwd.slice(0, -below.length)) || cwd;
}
