import { folded, foldersAbove, toText } from './paths.ts';

/** Says of each added path why a disk that ignores letter case could not hold it beside the others. */
export function caseClashes(present: Iterable<string>, added: readonly string[]): Map<string, string> {
  const clashes = new Map<string, string>();
  if (added.length === 0) return clashes;
  const spellings = new Map<string, string>();
  const [folders, adding] = [new Set<string>(), new Set(added)];
  const clashOf = (path: string) => {
    const names = [...foldersAbove(path).filter((folder) => !folders.has(folder)), path];
    for (const name of names) {
      const key = folded(name);
      const other = spellings.get(key) ?? name;
      if (other !== name) return other;
      spellings.set(key, name);
      if (name !== path) folders.add(name);
    }
    return undefined;
  };
  for (const path of present) if (!adding.has(path)) clashOf(path);
  for (const path of added) {
    const other = clashOf(path);
    if (other) clashes.set(path, `it differs only in letter case from ${toText(other)}, and the disk cannot hold both`);
  }
  return clashes;
}
