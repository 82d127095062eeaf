import { EnvhopError, type ErrorCode } from '../base/error.ts';
import { plainLine } from '../base/text.ts';

/** Paths are absolute, unless an operation says otherwise. */
export interface FileOperations {
  /** Returns a folder's absolute path. A relative one starts at `base`, by default where the last hop lands. */
  resolveFolder(folder: string, base?: string): Promise<string>;
  /** Says what each path is, in one round trip. */
  describe(paths: readonly string[]): Promise<Description[]>;
  /** Whether the path, or a folder on the way to it, is a symbolic link. */
  passesLink(path: string): Promise<boolean>;
  /** Lists the files and folders below a folder, sorted by name. */
  walk(root: string, options: WalkOptions): Promise<Walk>;
  /** Looks at a path, in one round trip. With `mostBytes` it reads a file too, and refuses a larger one. */
  inspect(path: string, mostBytes?: number): Promise<Entry>;
  /** The same for several paths, which is quicker if all are files. */
  inspectEach(paths: readonly string[], mostBytes: number): Promise<Entry[]>;
  /** Returns a whole file, or says what the path is instead. */
  readFile(path: string, mostBytes: number): Promise<Buffer>;
  /** Returns up to `length` bytes of a file, and fewer only where it ends. */
  readRange(path: string, offset: number, length: number): Promise<Buffer>;
  /** Reads a file of any size on a stream of its own. A failure is thrown after the last piece. */
  readStream(path: string, offset?: number): AsyncGenerator<Buffer>;
  /** Creates or replaces a file, and any missing folders. */
  writeFile(path: string, content: Buffer, signal?: AbortSignal): Promise<void>;
  /** Makes all of the changes that `plan` works out, or none. It plans again if a file changed since it was read. */
  changeFiles(plan: () => Promise<readonly Change[]>, signal?: AbortSignal): Promise<void>;
  /**
   * Finishes or undoes the changes and copies that were killed halfway. It is done once for a link, ahead of later
   * requests, so only a caller that starts a stream has to wait for it. It never rejects. File operations do it too.
   */
  recoverChanges(): Promise<void>;
  /** Does the same, and returns what it came to in sentences, each of which is given out only once. */
  takeRecoveryNotes(): Promise<string[]>;
  /** Lists what such changes left behind. With `recover` it finishes or undoes them, which removes that. */
  findInterruptedChanges(options: { recover: boolean }): Promise<Leftover[]>;
  makeFolder(path: string, options?: MakeFolderOptions): Promise<void>;
  /** Removes a file, a symbolic link itself, or a folder. */
  remove(path: string, options?: RemoveOptions): Promise<void>;
}

/** What a path leads to, once its links are followed. */
export type Kind = 'file' | 'missing' | 'folder' | 'pipe' | 'socket' | 'device' | 'barred' | 'loop';

export interface Description {
  readonly kind: Kind;
  /** The name itself is a symbolic link. */
  readonly isLink: boolean;
  /** In bytes for a file, and else 0. */
  readonly size: number;
}

export interface Entry {
  /** As it was asked for. */
  readonly path: string;
  readonly kind: Kind;
  /** With no symbolic link in it. */
  readonly realPath: string;
  /** The nearest folder above `realPath` that exists. */
  readonly folder: string;
  /** The real path of the name itself, which differs from `realPath` for a symbolic link. */
  readonly ownPath: string;
  /** Present for a file whose content was asked for. */
  readonly content?: Buffer;
}

export interface Change {
  /** What was there. If its content was read, the change fails should that have changed since. */
  readonly entry: Entry;
  /** Absent to remove the name. */
  readonly content?: Buffer;
  /** A new file gets this one's mode and owner. */
  readonly model?: string;
}

export interface Leftover {
  readonly path: string;
  readonly bytes: number;
  /** `shared` is a journal of another host, or of another version of envhop. */
  readonly state: 'unused' | 'removed' | 'failed' | 'shared';
}

export interface WalkOptions {
  /** 1 lists only what is in the folder itself. */
  readonly depth: number;
  /** Enters links to folders. Links to files are always left out. */
  readonly followLinks?: boolean;
  /** Lists a folder whose name starts with a dot, but does not enter it. */
  readonly skipHidden?: boolean;
}

export interface Walk {
  /** Each name is relative to the root. */
  readonly entries: readonly { readonly name: string; readonly kind: 'file' | 'folder' }[];
  /** The names came to over 4 MB, and the rest are left out. */
  readonly truncated: boolean;
}

export interface MakeFolderOptions {
  /** Makes missing folders above it too, and accepts one that exists. */
  readonly recursive?: boolean;
  /** Only this account may enter the folders that are made. */
  readonly private?: boolean;
}

export interface RemoveOptions {
  /** Removes a folder with all that it holds. */
  readonly recursive?: boolean;
  /** Accepts a path that does not exist. */
  readonly force?: boolean;
}

const KINDS: Record<Kind, [code: ErrorCode, words: string]> = {
  file: ['wrong-kind', 'is a file'],
  missing: ['not-found', 'does not exist'],
  folder: ['wrong-kind', 'is a folder, not a file'],
  pipe: ['wrong-kind', 'is a named pipe, not a file'],
  socket: ['wrong-kind', 'is a socket, not a file'],
  device: ['wrong-kind', 'is a device, not a file'],
  barred: ['no-permission', 'lies in a folder that this account has no permission to enter'],
  loop: ['wrong-kind', 'is a loop of symbolic links'],
};

export const isKind = (word: string): word is Kind => Object.hasOwn(KINDS, word);

export function wrongKind(path: string, kind: Kind): EnvhopError {
  const [code, words] = KINDS[kind];
  return new EnvhopError(code, `${plainLine(path)} ${words}.`);
}
