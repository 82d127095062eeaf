// Files as the system's own calls treat them, for a client that brings its own rules. Unlike `FileOperations`, these
// change a file in place, so a write that is cut short leaves its first part.
import { posix } from 'node:path';
import { tailOf } from '../base/reader.ts';
import { dropError } from '../base/trace.ts';
import type { Account } from './account.ts';
import type { Machine } from './machine.ts';
import type { Command } from './programs.ts';
import { cannot } from './sh/files/errors.ts';
import { call, octal } from './sh/in-place/call.ts';
import CHANGE from './sh/in-place/change.sh';
import GIVE_NAME from './sh/in-place/give-name.sh';
import LIST from './sh/in-place/list.sh';
import OPEN from './sh/in-place/open.sh';
import { FileReader } from './sh/in-place/reader.ts';
import { type FileStatus, type FolderEntry, parseListing, parseRecord } from './sh/in-place/records.ts';
import STAT from './sh/in-place/stat.sh';
import { FileWriter } from './sh/in-place/writer.ts';

export type { FileStatus, FolderEntry };

export type OpenFlag = 'read' | 'write' | 'append' | 'create' | 'exclusive' | 'truncate';

export type FileChanges = Partial<Omit<FileStatus, 'links'>>;

/** It is found by its path each time, so it follows no rename but those of its own `InPlaceFiles`. */
export interface OpenFile {
  /** Returns fewer bytes only where the file ends. */
  read(offset: number, length: number): Promise<Buffer>;
  /** A failure may show only in a later call, and `close` reports it for certain. */
  write(offset: number, bytes: Buffer): Promise<void>;
  stat(): Promise<FileStatus>;
  change(changes: FileChanges): Promise<void>;
  close(): Promise<void>;
}

interface Opened {
  path: string;
  readonly reader: FileReader;
  readonly writer: FileWriter;
  /** A mode that forbids writing waits for the end, since each run of writes opens the file again. */
  lastMode?: number;
}

const OWNER_READS_AND_WRITES = 0o600;
/** A longer listing comes by a stream. */
const INLINE_LISTING_BYTES = 512 << 10;

/** Paths may be relative to the account's folder. Await each call before the next. */
export class InPlaceFiles {
  readonly #machine: Machine;
  readonly #opened = new Set<Opened>();

  constructor(private readonly account: Account) {
    this.#machine = account.machine;
  }

  async realPath(path: string): Promise<string> {
    const { realPath } = await this.#machine.inspect(this.#absolute(path).replace(/(?<=.)\/+$/, ''));
    // It may still end with a dot, or with two.
    return posix.resolve(realPath);
  }

  async stat(path: string, { followLink }: { followLink: boolean }): Promise<FileStatus> {
    const flags = followLink ? ['-L'] : [];
    return parseRecord(await this.#call('look at', path, (it) => ({ script: STAT, args: [it, ...flags] })), path);
  }

  async readLink(path: string): Promise<string> {
    return (await this.#call('read the link', path, (it) => ['readlink', it])).slice(0, -1);
  }

  async *list(path: string): AsyncGenerator<FolderEntry> {
    const folder = this.#absolute(path);
    const { stdout, stderr } = await this.#machine.run({ script: LIST, args: [folder, `${INLINE_LISTING_BYTES}`] });
    if (stdout.length === 0 && stderr !== '') throw cannot('list', path, stderr);
    if (stdout.length < INLINE_LISTING_BYTES) return yield* parseListing([stdout], path);
    const lister = await this.#machine.spawn({ script: LIST, args: [folder] });
    tailOf(lister.stderr).catch(dropError("reading a stream's stderr"));
    try {
      yield* parseListing(lister.stdout.rest(), path);
      await lister.status;
    } finally {
      lister.destroy();
    }
  }

  async change(path: string, { size, uid, gid, mode, atime, mtime }: FileChanges): Promise<void> {
    const owner = uid === undefined ? '' : `${uid}:${gid}`;
    const changes = [`${size ?? ''}`, owner, mode === undefined ? '' : octal(mode), stamp(atime), stamp(mtime)];
    await this.#call('change', path, (it) => ({ script: CHANGE, args: [it, ...changes] }));
  }

  async makeFolder(path: string, mode = 0o777): Promise<void> {
    await this.#call('make', path, (it) => ['mkdir', '-m', octal(mode & ~this.account.umask), it]);
  }

  async removeFolder(path: string): Promise<void> {
    await this.#call('remove', path, (it) => ['rmdir', it]);
  }

  async remove(path: string): Promise<void> {
    await this.#call('remove', path, (it) => ['rm', it]);
  }

  /** It replaces a file that has the new name, but no folder. */
  async rename(path: string, newPath: string): Promise<void> {
    const [from, to] = [this.#absolute(path), this.#absolute(newPath)];
    await this.#call('rename', path, (it) => ({ script: GIVE_NAME, args: ['mv', '-f', it, to] }));
    for (const file of this.#opened) if (file.path === from) file.path = to;
  }

  async makeLink(path: string, leadsTo: string): Promise<void> {
    await this.#call('make', path, (it) => ({ script: GIVE_NAME, args: ['ln', '-s', leadsTo, it] }));
  }

  /** `mode` is for a new file, and the umask applies to it. */
  async open(path: string, flags: readonly OpenFlag[], mode = 0o666): Promise<OpenFile> {
    const wanted = mode & ~this.account.umask;
    const args = [flags.join(' '), octal(wanted | OWNER_READS_AND_WRITES)];
    const isNew = (await this.#call('open', path, (it) => ({ script: OPEN, args: [it, ...args] }))) !== '';
    const [reader, writer] = [new FileReader(this.#machine), new FileWriter(this.#machine)];
    const file: Opened = { path: this.#absolute(path), reader, writer };
    if (isNew && !allowsWriting(wanted)) file.lastMode = wanted;
    this.#opened.add(file);
    return this.#operationsOn(file, flags);
  }

  #operationsOn(file: Opened, flags: readonly OpenFlag[]): OpenFile {
    const { reader, writer } = file;
    return {
      async read(offset, length) {
        await writer.flush();
        return reader.read(file.path, offset, length);
      },
      async write(offset, bytes) {
        if (!flags.includes('write')) throw cannot('write', file.path, 'Permission denied');
        await reader.reset();
        await writer.write(file.path, flags.includes('append') ? 'end' : offset, bytes);
      },
      stat: () => this.stat(file.path, { followLink: true }),
      change: async ({ mode, ...changes }) => {
        const waits = mode !== undefined && flags.includes('write') && !allowsWriting(mode);
        await this.change(file.path, { ...changes, mode: waits ? mode | OWNER_READS_AND_WRITES : mode });
        if (mode !== undefined) file.lastMode = waits ? mode : undefined;
      },
      close: async () => {
        this.#opened.delete(file);
        await reader.reset();
        await writer.flush();
        if (file.lastMode !== undefined) await this.change(file.path, { mode: file.lastMode });
      },
    };
  }

  /** The command sees what has been written to that path, and later reads see what it did. */
  async #call(verb: string, path: string, commandFor: (absolute: string) => Command): Promise<string> {
    const absolute = this.#absolute(path);
    for (const file of this.#opened) {
      if (file.path === absolute) await Promise.all([file.writer.flush(), file.reader.reset()]);
    }
    return call(this.#machine, verb, path, commandFor(absolute));
  }

  #absolute(path: string): string {
    return path.startsWith('/') ? path : `${this.account.folder.replace(/\/$/, '')}/${path}`;
  }
}

const allowsWriting = (mode: number): boolean => (mode & OWNER_READS_AND_WRITES) === OWNER_READS_AND_WRITES;

/** As `touch -t` takes it. */
function stamp(seconds: number | undefined): string {
  if (seconds === undefined) return '';
  const digits = new Date(seconds * 1000).toISOString().replace(/\D/g, '');
  return `${digits.slice(0, 12)}.${digits.slice(12, 14)}`;
}
