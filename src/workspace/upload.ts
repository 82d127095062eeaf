import { readFileSync } from 'node:fs';
import type { Sent } from '../machine/folder-sync.ts';
import type { BaseFile } from './copy-state.ts';
import { LocalFiles, lastingStamp } from './local-files.ts';
import type { Staged } from './local-writes.ts';
import { MAX_MERGE_BYTES } from './merge.ts';
import { foldersAbove, parentOf } from './paths.ts';
import type { Sync } from './sync.ts';
import { type Change, hashOf, hashOfLink, LINK, newHash } from './version.ts';

/** Reads the files of a push, each once, and notes what it has read. One that has gone meanwhile is left out. */
export class Upload {
  /** What each path will be in the copy, and what its base is then. */
  readonly outcomes = new Map<string, { readonly result: Change; readonly base: BaseFile | null }>();
  readonly folders = new Set<string>();
  readonly #disk: LocalFiles;
  readonly #progress = { bytes: 0, files: 0, totalBytes: 0 };

  constructor(private readonly sync: Sync) {
    this.#disk = new LocalFiles(sync.project.root);
  }

  *entries(paths: readonly string[], merges: ReadonlyMap<string, Staged>, totalBytes: number): Generator<Sent> {
    this.#progress.totalBytes = totalBytes;
    for (const path of paths) {
      const [merged, seen] = [merges.get(path), this.sync.tree.files.get(path)];
      if (!seen || this.#disk.obstacleAbove(path) !== undefined) continue;
      for (const folder of this.folders.has(parentOf(path)) ? [] : foldersAbove(path)) {
        if (!this.folders.has(folder)) yield { path: folder, kind: 'folder' };
        this.folders.add(folder);
      }
      this.#progress.files++;
      if (merged) yield* this.#merge(path, merged);
      else if (seen.mode === LINK) yield* this.#link(path, lastingStamp(seen));
      else yield* this.#file(path, lastingStamp(seen));
    }
  }

  /** Until the merge comes home, the local file is what both sides have in common. */
  *#merge(path: string, { mode, size, hash, source }: Staged): Generator<Sent> {
    const [ours, content] = [this.sync.here.get(path), this.#disk.read(path)];
    if (!ours || !content || hashOf(content) !== ours.hash) return;
    yield { path, kind: 'file', mode, size, content: [readFileSync(source)] };
    this.outcomes.set(path, { result: { mode, size, hash }, base: this.sync.state.baseOf(ours, content) });
  }

  *#link(path: string, stamp: string): Generator<Sent> {
    const link = this.#disk.readLink(path);
    if (link === undefined) return;
    yield { path, kind: 'link', link };
    const base = this.sync.state.baseOf({ mode: LINK, size: link.length, hash: hashOfLink(link) }, undefined, stamp);
    this.outcomes.set(path, { result: base, base });
  }

  *#file(path: string, stamp: string): Generator<Sent> {
    const file = this.#disk.open(path);
    if (!file) return;
    const { mode, size } = file;
    const [hash, kept] = [newHash(), [] as Buffer[]];
    const onPiece = (piece: Buffer) => {
      hash.update(piece);
      if (size <= MAX_MERGE_BYTES) kept.push(piece);
      this.#progress.bytes += piece.length;
      this.sync.request.onProgress?.(this.#progress);
    };
    yield { path, kind: 'file', mode, size, content: watched(file.pieces, onPiece) };
    // Its end was filled with zeros, so the copy keeps the version that it has.
    if (file.hasShrunk() && this.sync.state.remote(path)) return;
    const content = size > MAX_MERGE_BYTES ? undefined : kept.length === 1 ? kept[0] : Buffer.concat(kept);
    const base = this.sync.state.baseOf({ mode, size, hash: hash.digest('hex') }, content, stamp);
    this.outcomes.set(path, { result: base, base });
  }
}

function* watched(pieces: Iterable<Buffer>, onPiece: (piece: Buffer) => void): Generator<Buffer> {
  for (const piece of pieces) {
    onPiece(piece);
    yield piece;
  }
}
