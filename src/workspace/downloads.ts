import { closeSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Fetched, fetchFiles, hashFiles } from '../machine/folder-sync.ts';
import type { Machine } from '../machine/machine.ts';
import { checkLimits, MAX_BYTES } from './limits.ts';
import type { Staged } from './local-writes.ts';
import { MAX_MERGE_BYTES } from './merge.ts';
import type { OpenCopy } from './open-copy.ts';
import type { Project } from './project.ts';
import type { SyncRequest } from './sync-request.ts';
import { hashOf, hashOfLink, isLink, LINK, newHash } from './version.ts';

/** More than this goes on a stream of its own. */
export const QUICK = { bytes: 1e6, files: 200 };
/** A file may grow between the scan and the fetch. */
export const GROWTH = { factor: 2, bytes: 200e6 };

/** The text of a file that is small enough to merge. */
export const textOf = (file: Staged): Buffer | undefined =>
  isLink(file) || file.size > MAX_MERGE_BYTES ? undefined : readFileSync(file.source);

/** The copy's files that one sync has fetched. They lie in a temporary folder, under numbers. */
export class Downloads {
  readonly #files = new Map<string, Staged | undefined>();
  #folder: string | undefined;
  #count = 0;

  constructor(
    private readonly context: { project: Project; machine: Machine; request: SyncRequest; signal: AbortSignal },
    private readonly copy: OpenCopy,
  ) {}

  /** `undefined` if it had gone, or could not be read. */
  get(path: string): Staged | undefined {
    return this.#files.get(path);
  }

  /** Fetches those that are not here yet. What arrives is what the copy is then known to have. */
  async fetch(wanted: readonly string[]): Promise<void> {
    const { state, folder } = this.copy;
    const { machine, request, signal } = this.context;
    const versions = new Map(
      wanted.flatMap((path) => (this.#files.has(path) ? [] : [[path, state.remote(path) ?? null]])),
    );
    const paths = [...versions.keys()].filter((path) => versions.get(path));
    if (paths.length === 0) return;
    checkLimits(`The changes in ${machine.target.id} come to`, versions);
    const totalBytes = paths.reduce((sum, path) => sum + (versions.get(path)?.size ?? 0), 0);
    const isQuick = totalBytes < QUICK.bytes && paths.length < QUICK.files;
    const maxBytes = Math.min(MAX_BYTES, totalBytes * GROWTH.factor) + GROWTH.bytes;
    const progress = { bytes: 0, files: 0, totalBytes };
    const onBytes = (bytes: number) => {
      progress.bytes += bytes;
      request.onProgress?.(progress);
    };
    for (const path of paths) this.#files.set(path, undefined);
    for await (const fetched of fetchFiles(machine, folder, paths, { isQuick, maxBytes, signal })) {
      progress.files++;
      const file =
        fetched.kind === 'same-as'
          ? this.#files.get(fetched.other)
          : await stageFetched(fetched, this.#newFile(), onBytes);
      this.#files.set(fetched.path, file);
      if (file) state.setRemote(fetched.path, file);
    }
  }

  /** Finds the hashes that these lack, where that is cheaper than to fetch them. */
  async hash(wanted: readonly string[]): Promise<void> {
    const { state, folder } = this.copy;
    const versions = wanted.flatMap((path) => {
      const version = state.remote(path);
      return version?.hash === '' && !isLink(version) ? { path, ...version } : [];
    });
    const bytes = versions.reduce((sum, { size }) => sum + size, 0);
    if (bytes < QUICK.bytes && versions.length < QUICK.files) return;
    const { machine, signal } = this.context;
    const hashes = await hashFiles(
      machine,
      folder,
      versions.map(({ path }) => path),
      { isQuick: false, signal },
    );
    for (const { path, ...version } of versions) state.setRemote(path, { ...version, hash: hashes.get(path) ?? '' });
  }

  /** For content that was made here, by a merge. */
  keep(content: Buffer, mode: number): Staged {
    const source = this.#newFile();
    writeFileSync(source, content);
    return { mode, size: content.length, hash: hashOf(content), source };
  }

  #newFile(): string {
    this.#folder ??= mkdtempSync(join(this.context.project.stateFolder, 'temporary-'));
    return join(this.#folder, String(this.#count++));
  }
}

/** Writes a file's content to `source`, which must be new. */
export async function stageFetched(
  fetched: Exclude<Fetched, { kind: 'same-as' }>,
  source: string,
  onBytes: (count: number) => void,
): Promise<Staged> {
  if (fetched.kind === 'link') {
    return { mode: LINK, size: fetched.link.length, hash: hashOfLink(fetched.link), source: fetched.link };
  }
  const hash = newHash();
  const descriptor = openSync(source, 'wx', 0o600);
  try {
    for await (const piece of fetched.content) {
      writeFileSync(descriptor, piece);
      hash.update(piece);
      onBytes(piece.length);
    }
  } finally {
    closeSync(descriptor);
  }
  // A file that its owner cannot read would stop every later sync.
  return { mode: fetched.mode | 0o400, size: fetched.size, hash: hash.digest('hex'), source };
}
