import { type FSWatcher, statfsSync, watch } from 'node:fs';
import { hasCode } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import { childOf, onDisk, parentOf } from './paths.ts';

/** ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. A network's or a virtual machine's disk changes unseen. */
const LOCAL_DISKS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010]);
/** Linux drops events in silence once 16,384 are waiting. */
const MAX_EVENTS = 4000;
/** Watches are a resource that the user's editor needs too. */
const MAX_FOLDERS = 8000;

/** Hears which paths of a project change. */
export class Watcher {
  readonly touched = new Set<string>();
  /** With no watcher of its own where one for the whole project covers it. */
  readonly #folders = new Map<string, FSWatcher | undefined>();
  #events = 0;
  #hasFailed = false;

  constructor(private readonly root: string) {}

  /** Follow a folder before looking at its files. */
  follow(folder: string): void {
    if (this.#folders.has(folder)) return;
    if (folder) this.follow(parentOf(folder));
    // Only macOS can watch a whole tree cheaply.
    const recursive = process.platform === 'darwin';
    this.#folders.set(folder, recursive && folder ? undefined : this.#watch(folder, recursive));
  }

  /** Returns what was touched since the last call, or `undefined` if anything may have been. */
  take(): Set<string> | undefined {
    const touched = new Set(this.touched);
    // A folder that was replaced is no longer the one that is watched.
    const isComplete =
      !this.#hasFailed && this.#events < MAX_EVENTS && ![...touched].some((path) => this.#folders.has(path));
    this.touched.clear();
    this.#events = 0;
    if (!isComplete) this.close();
    return isComplete && process.platform === 'linux' && LOCAL_DISKS.has(statfsSync(this.root).type)
      ? touched
      : undefined;
  }

  /** Events that are waiting are read between two turns of the event loop. */
  async hearAll(): Promise<void> {
    await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
  }

  close(): void {
    for (const watcher of this.#folders.values()) watcher?.close();
    this.#folders.clear();
    this.#hasFailed = false;
  }

  #watch(folder: string, recursive: boolean): FSWatcher | undefined {
    const fail = (error: unknown) => {
      this.#hasFailed = true;
      traceDropped('watching a project', error);
    };
    const hear = (_: string, name: string | null) => {
      const path = name === null ? folder : childOf(folder, name);
      if (this.#folders.has(parentOf(path)) && this.#events++ < MAX_EVENTS) this.touched.add(path);
    };
    this.#hasFailed ||= this.#folders.size >= MAX_FOLDERS;
    if (this.#hasFailed) return undefined;
    try {
      return watch(onDisk(this.root, folder), { persistent: false, recursive, encoding: 'latin1' }, hear).on(
        'error',
        fail,
      );
    } catch (error) {
      // A tracked file's folder may be gone. The folder above hears when it is back.
      if (!hasCode(error, 'ENOENT', 'ENOTDIR')) fail(error);
      return undefined;
    }
  }
}
