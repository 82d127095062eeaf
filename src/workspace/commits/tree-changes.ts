import type { LocalRepository } from './local-repository.ts';

/** `MODE ID`, as git has a file in a tree or in the index, or `null` for none. */
export type Entry = string | null;

export interface TreeChange {
  readonly path: string;
  readonly before: Entry;
  readonly after: Entry;
}

export const [LINK_MODE, SUBMODULE_MODE] = ['120000', '160000'];
export const modeOf = (entry: string): string => entry.slice(0, 6);
export const idOf = (entry: string): string => entry.slice(7);

const DIFF = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none'];

/** `null` is the time before the first commit. */
export async function changesBetween(local: LocalRepository, from: string | null, to: string | null) {
  const empty = from && to ? '' : (await local.run(['hash-object', '-t', 'tree', '--stdin'])).trim();
  return parse(await local.run([...DIFF, from ?? empty, to ?? empty, '--']));
}

/** What each of these commits changes. A merge counts for what it changes in any of its parents. */
export async function changesOfEach(local: LocalRepository, commits: readonly string[]): Promise<TreeChange[]> {
  const input = commits.map((commit) => `${commit}\n`).join('');
  return parse(await local.run([...DIFF, '--stdin', '--root', '-m', '--no-commit-id'], input));
}

function parse(output: string): TreeChange[] {
  const entry = (mode = '', id = '') => (mode === '000000' ? null : `${mode} ${id}`);
  return [...output.matchAll(/:(\d{6}) (\d{6}) (\w+) (\w+) \w+\0([^\0]*)\0/g)].map((found) => ({
    path: found[5] ?? '',
    before: entry(found[1], found[3]),
    after: entry(found[2], found[4]),
  }));
}
