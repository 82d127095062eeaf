import type { Change } from './sh/files/commit.ts';
import type { Entry, Kind } from './sh/files/inspect.ts';

export { wrongKind } from './sh/files/inspect.ts';
export type { Change, Entry, Kind };

/** Paths are absolute, unless an operation says otherwise. */
export interface FileOperations {
  /** Returns a folder's absolute path. A relative one starts at `base`, by default where the last hop lands. */
  resolveFolder(folder: string, base?: string): Promise<string>;
  /** Looks at a path, in one round trip. With `mostBytes` it reads a file too, and refuses a larger one. */
  inspect(path: string, mostBytes?: number): Promise<Entry>;
  /** Returns a whole file, or says what the path is instead. */
  readFile(path: string, mostBytes: number): Promise<Buffer>;
  /** Creates or replaces a file, and any missing folders. */
  writeFile(path: string, content: Buffer, signal?: AbortSignal): Promise<void>;
  /** Makes all of the changes that `plan` works out, or none. It plans again if a file changed since it was read. */
  changeFiles(plan: () => Promise<readonly Change[]>, signal?: AbortSignal): Promise<void>;
}
