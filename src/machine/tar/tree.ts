import { posix } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { type Header, TYPES } from './format.ts';

const MAX_ENTRIES = 2_000_000;
const MAX_NAME = 4096;
const OWNER_ALL = 0o700;

export const shown = (name: string): string => visibleLine(Buffer.from(name, 'latin1').toString(), 300);

/** Admits the entries of an archive from a target that is not trusted, as long as they form one plain tree. */
export class Tree {
  readonly #types = new Map<string, string>();
  readonly #symlinks = new Map<string, string>();
  /** Names as a disk that ignores letter case sees them, of the entries that a path could lead through. */
  readonly #passages = new Map<string, string>();
  readonly #lockedFolders: { mode: number; name: string }[] = [];

  /** Returns the header to pass on, named below `data`, or `undefined` for a device, a pipe or the like. */
  admit(entry: Header): Header | undefined {
    // A second name for a symbolic link becomes a link of its own, since some systems would follow it.
    const leadsTo = entry.type === TYPES.hardLink ? this.#symlinks.get(pathOf(entry.link)) : undefined;
    const header = leadsTo === undefined ? entry : { ...entry, type: TYPES.symlink, link: leadsTo };
    const { type } = header;
    if (!Object.values<string>(TYPES).includes(type)) return undefined;
    const name = pathOf(header.name);
    const placed = name === '.' ? type === TYPES.folder : this.#types.get(posix.dirname(name)) === TYPES.folder;
    if (!placed || this.#types.has(name) || this.#collides(name, type)) throw outside(name);
    if (this.#types.size >= MAX_ENTRIES)
      throw new EnvhopError('over-limit', `the folder has over ${MAX_ENTRIES} entries`);
    this.#types.set(name, type);
    if (type === TYPES.symlink) this.#symlinks.set(name, header.link);
    return {
      name: staged(name),
      type,
      mode: this.#modeOf(name, header),
      size: type === TYPES.file ? header.size : 0,
      link: this.#linkOf(header),
      sparse: header.sparse,
    };
  }

  /** The folders that get their own mode only once they have been filled and moved, innermost first. */
  get lockedFolders(): readonly { readonly mode: number; readonly name: string }[] {
    return this.#lockedFolders.toReversed();
  }

  #collides(name: string, type: string): boolean {
    if (type !== TYPES.folder && type !== TYPES.symlink) return false;
    const folded = Buffer.from(name, 'latin1').toString().normalize('NFD').toUpperCase().toLowerCase();
    const other = this.#passages.get(folded) ?? type;
    this.#passages.set(folded, type);
    return other !== type;
  }

  #modeOf(name: string, { type, mode }: Header): number {
    // A file gets a new owner, whose rights it must not lend out.
    if (type !== TYPES.folder) return mode & 0o777;
    const kept = mode & 0o3777;
    if ((kept & OWNER_ALL) !== OWNER_ALL) this.#lockedFolders.push({ mode: kept, name });
    return kept | OWNER_ALL;
  }

  #linkOf({ name, type, link }: Header): string {
    if (link.length > MAX_NAME || link.includes('\0')) throw outside(name);
    if (type !== TYPES.hardLink) return type === TYPES.symlink ? link : '';
    if (this.#types.get(pathOf(link)) !== TYPES.file) throw outside(name);
    return staged(pathOf(link));
  }
}

function pathOf(name: string): string {
  const parts = name.split('/').filter((part) => part !== '' && part !== '.');
  if (name.startsWith('/') || name.length > MAX_NAME || name.includes('\0') || parts.includes('..'))
    throw outside(name);
  return parts.join('/') || '.';
}

const staged = (name: string): string => (name === '.' ? 'data' : `data/${name}`);

const outside = (name: string): EnvhopError =>
  new EnvhopError('refused', `the source sent "${shown(name)}", which could lead outside the destination`);
