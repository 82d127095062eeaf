// What passes from the source's stream to the destination's.
import { EnvhopError } from '../../base/error.ts';
import { type Bytes, nextEntry } from './tar-entries.ts';
import { BLOCK, encodeHeader, padding, TYPES } from './tar-format.ts';
import { shown, Tree } from './tree.ts';

/** Counted up while a copy runs. */
export interface Tally {
  bytes: number;
  files: number;
  /** The first of the devices and pipes that were left out. */
  readonly skipped: string[];
}

const MAX_SKIPPED = 20;
const BATCH_BYTES = 1 << 16;

/** Passes on exactly `size` bytes, so a log that grows meanwhile is copied as it was. */
export async function* fileContent(bytes: Bytes, size: number, tally: Tally): AsyncGenerator<Buffer> {
  for (let left = size; left > 0; ) {
    const piece = await bytes.some(left);
    left -= piece.length;
    tally.bytes += piece.length;
    yield piece;
  }
  tally.files++;
}

/**
 * Writes the source's archive anew, so that the destination's tar sees only what was checked.
 * Its last entry, `whole`, tells the destination to keep the rest, and follows only when `sourceDone` has passed.
 */
export async function* folderContent(bytes: Bytes, tally: Tally, sourceDone: () => Promise<void>) {
  const tree = new Tree();
  for (let entry = await nextEntry(bytes); entry; entry = await nextEntry(bytes)) {
    const header = tree.admit(entry);
    if (!header && entry.size > 0) throw new EnvhopError(`"${shown(entry.name)}" is of a kind that cannot be copied`);
    if (!header && tally.skipped.length < MAX_SKIPPED) tally.skipped.push(shown(entry.name));
    if (!header) continue;
    yield* encodeHeader(header);
    if (header.type === TYPES.folder) continue;
    yield* fileContent(bytes, header.size, tally);
    yield await bytes.exactly(padding(header.size));
  }
  await sourceDone();
  const script = Buffer.from(tree.finishingScript, 'latin1');
  yield* encodeHeader({ name: 'whole', type: TYPES.file, mode: 0o600, size: script.length, link: '' });
  yield Buffer.concat([script, Buffer.alloc(padding(script.length) + 2 * BLOCK)]);
}

/** Joins small pieces: each write costs a system call and a packet. */
export async function* batched(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let batch: Buffer[] = [];
  let size = 0;
  for await (const piece of pieces) {
    batch.push(piece);
    size += piece.length;
    if (size < BATCH_BYTES) continue;
    yield batch.length === 1 ? piece : Buffer.concat(batch);
    [batch, size] = [[], 0];
  }
  yield Buffer.concat(batch);
}
