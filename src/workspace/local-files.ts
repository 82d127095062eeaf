import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
} from 'node:fs';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';
import { nameOf, onDisk, parentOf, toText } from './paths.ts';
import { hashOfLink, LINK, newHash, type Version } from './version.ts';

/** A file or a link on this machine, as `lstat` shows it. */
export interface LocalFile {
  readonly mode: number;
  readonly size: number;
  /** Changes whenever the file does, unless that was within one tick of the disk's clock. */
  readonly stamp: string;
  readonly changedAt: number;
}

/** The coarsest clock of any disk. */
const TICK_MS = 2000;
const PIECE_BYTES = 1 << 20;

/** The stamp to remember for a file that is about to be read. One that could still change unseen gets none. */
export const lastingStamp = ({ stamp, changedAt }: LocalFile): string =>
  Date.now() - changedAt > TICK_MS ? stamp : '';

/** Reads a project's files, never through a symbolic link. What it has learnt of folders holds for one look. */
export class LocalFiles {
  readonly #folders = new Map<string, string | undefined>([['', undefined]]);

  constructor(readonly root: string) {}

  /** The outermost path above this one that is a file or a link, or is missing. */
  obstacleAbove(path: string): string | undefined {
    const folder = parentOf(path);
    if (this.#folders.has(folder)) return this.#folders.get(folder);
    const obstacle = this.obstacleAbove(folder) ?? (this.#lstat(folder)?.isDirectory() ? undefined : folder);
    this.#folders.set(folder, obstacle);
    return obstacle;
  }

  look(path: string): LocalFile | 'folder' | 'other' | undefined {
    const stats = this.obstacleAbove(path) === undefined ? this.#lstat(path) : undefined;
    if (!stats) return undefined;
    if (!stats.isFile() && !stats.isSymbolicLink()) return stats.isDirectory() ? 'folder' : 'other';
    const { size, ctimeMs, mtimeMs, ino } = stats;
    // A template would keep its parts, which take three times the room.
    const stamp = [Math.round(ctimeMs * 1000), Math.round(mtimeMs) % 1e9, ino % 1e9].join('.');
    return { mode: stats.isFile() ? stats.mode & 0o777 : LINK, size, stamp, changedAt: ctimeMs };
  }

  file(path: string): LocalFile | undefined {
    const found = this.look(path);
    return typeof found === 'object' ? found : undefined;
  }

  /** A disk that ignores letter case finds a file under other spellings too. */
  hasExactName(path: string): boolean {
    const names = this.#unlessGone(path, () => readdirSync(onDisk(this.root, parentOf(path)), 'latin1')) ?? [];
    return names.includes(nameOf(path)) && (!path.includes('/') || this.hasExactName(parentOf(path)));
  }

  /** Tries one of these files under another spelling. */
  ignoresCase(paths: Iterable<string>): boolean {
    for (const path of paths) {
      const other = path.replace(/[a-z]/g, (letter) => letter.toUpperCase());
      if (other !== path) return this.file(other) !== undefined && !this.hasExactName(other);
    }
    return process.platform === 'darwin';
  }

  readLink(path: string): string | undefined {
    return this.#unlessGone(path, () => readlinkSync(onDisk(this.root, path), 'latin1'));
  }

  /** Opens a regular file. `pieces` must be run to its end, and gives exactly `size` bytes, with zeros if it shrinks. */
  open(path: string): { size: number; mode: number; pieces: Generator<Buffer>; hasShrunk(): boolean } | undefined {
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    const descriptor = this.#unlessGone(path, () => openSync(onDisk(this.root, path), flags));
    if (descriptor === undefined) return undefined;
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return void closeSync(descriptor);
    let hasShrunk = false;
    function* pieces(file: number): Generator<Buffer> {
      try {
        for (let left = stats.size; left > 0; left -= PIECE_BYTES) {
          const piece = Buffer.allocUnsafe(Math.min(left, PIECE_BYTES));
          const length = readSync(file, piece);
          hasShrunk ||= length < piece.length;
          yield piece.fill(0, length);
        }
      } finally {
        closeSync(file);
      }
    }
    return { size: stats.size, mode: stats.mode & 0o777, pieces: pieces(descriptor), hasShrunk: () => hasShrunk };
  }

  read(path: string): Buffer | undefined {
    const file = this.open(path);
    return file && Buffer.concat([...file.pieces]);
  }

  /** What is there now, with its hash. */
  versionOf(path: string): Version | undefined {
    if (this.file(path)?.mode === LINK) {
      const link = this.readLink(path);
      return link === undefined ? undefined : { mode: LINK, size: link.length, hash: hashOfLink(link) };
    }
    const file = this.obstacleAbove(path) === undefined ? this.open(path) : undefined;
    if (!file) return undefined;
    const hash = newHash();
    for (const piece of file.pieces) hash.update(piece);
    return { mode: file.mode, size: file.size, hash: hash.digest('hex') };
  }

  #lstat(path: string): Stats | undefined {
    return this.#unlessGone(path, () => lstatSync(onDisk(this.root, path), { throwIfNoEntry: false }));
  }

  /** A file that cannot be read must never pass for a deleted one. */
  #unlessGone<Result>(path: string, read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL', 'ENAMETOOLONG', 'ENXIO', 'EILSEQ')) return undefined;
      const reason = /^\w+: ([^,]*)/.exec(messageOf(error))?.[1] ?? messageOf(error);
      const advice = 'Make it readable, or add it to exclude in envhop.toml.';
      throw new EnvhopError('no-permission', `Cannot read ${visibleLine(toText(path))}: ${reason}. ${advice}`, {
        cause: error,
      });
    }
  }
}
