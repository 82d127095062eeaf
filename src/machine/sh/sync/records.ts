// Reads what the scripts of a sync print about paths. A target may print anything, so what is no plain path is dropped.

export interface ScannedEntry {
  readonly kind: 'file' | 'link' | 'folder' | 'other';
  /** The permission bits. */
  readonly mode: number;
  readonly size: number;
  /** When it last changed, in seconds on the target's disk. */
  readonly changedAt: number;
  readonly inode: string;
}

const KINDS: Readonly<Record<number, ScannedEntry['kind']>> = { 8: 'file', 10: 'link', 4: 'folder' };
const MAX_PATH = 4096;

/** Takes `./a/b` to `a/b`, and `.` to the empty path. */
export function plainPath(printed: string): string | undefined {
  if (printed === '.') return '';
  const isPlain = printed.startsWith('./') && printed.length < MAX_PATH && !/\/\.{0,2}(\/|$)|\0/.test(printed);
  return isPlain ? printed.slice(2) : undefined;
}

export function parseRecords(text: string): Map<string, ScannedEntry> {
  const entries = new Map<string, ScannedEntry>();
  for (const record of text.split('//\n')) {
    const [, hex = '', size, changedAt, inode = '', name = ''] =
      /^([0-9a-fA-F]{4}) (\d{1,15}) (\d{1,12}) (\d{1,20}) (.*)$/s.exec(record) ?? [];
    const [path, mode] = [plainPath(name), Number.parseInt(hex, 16)];
    const kind = KINDS[mode >> 12] ?? 'other';
    if (path === undefined || (path === '' && kind !== 'folder')) continue;
    entries.set(path, { kind, mode: mode & 0o777, size: Number(size), changedAt: Number(changedAt), inode });
  }
  return entries;
}

/** Each tool writes a name with a newline or a backslash in its own way. Such a file gets no hash, and is fetched. */
export function parseHashes(text: string): Map<string, string> {
  const hashes = new Map<string, string>();
  for (const [, hash = '', name = ''] of text.matchAll(/^([0-9a-f]{40}) [ *]?(\.\/[^\\\n]*)\n/gm)) {
    const path = plainPath(name);
    // The first line of a name with a newline could pass for another file.
    if (path) hashes.set(path, hashes.has(path) ? '' : hash);
  }
  return hashes;
}

/** Returns the paths in each folder. */
export function parseListings(parts: readonly string[]): Map<string, Set<string>> {
  const listings = new Map<string, Set<string>>();
  for (let start = 0; parts[start]; ) {
    const end = parts.indexOf('', start);
    if (end < 0) break;
    const folder = plainPath(parts[start] ?? '');
    const paths = parts.slice(start + 1, end).flatMap((part) => plainPath(part) || []);
    if (folder !== undefined) listings.set(folder, new Set(paths));
    start = end + 1;
  }
  return listings;
}
