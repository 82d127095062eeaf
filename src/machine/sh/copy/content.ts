// What passes from the source's stream to the destination's.
import { EnvhopError } from '../../../base/error.ts';
import { type Bytes, nextEntry } from '../../tar/entries.ts';
import { BLOCK, encodeHeader, type Header, padding, type Sparse, TYPES } from '../../tar/format.ts';
import { shown, Tree } from '../../tar/tree.ts';

/** Counted up while a copy runs. */
export class Tally {
  bytes = 0;
  files = 0;
  /** The first of the devices, pipes and sockets that were left out. */
  readonly skipped: string[] = [];
  /** The first of the sentences on what else was not copied just as it was. */
  readonly notes: string[] = [];

  skip(name: string): void {
    if (this.skipped.length < MAX_LISTED) this.skipped.push(name);
  }

  note(sentence: string): void {
    if (this.notes.length < MAX_LISTED && !this.notes.includes(sentence)) this.notes.push(sentence);
  }

  noteFilled(name: string): void {
    this.note(`${name} is sparse, and the destination's tools can only fill its holes with zeros.`);
  }
}

const MAX_LISTED = 20;
const BATCH_BYTES = 1 << 16;
const ZEROS = Buffer.alloc(BATCH_BYTES);

/** Passes on exactly `size` bytes, so a log that grows meanwhile is copied as it was. */
export async function* passBytes(bytes: Bytes, size: number, tally: Tally): AsyncGenerator<Buffer> {
  for (let left = size; left > 0; ) {
    const piece = await bytes.some(left);
    left -= piece.length;
    tally.bytes += piece.length;
    yield piece;
  }
}

/**
 * Writes the source's archive anew, so that the destination's tar sees only what was checked.
 * Its last entry, `whole`, tells the destination to keep the rest, and follows only when `sourceDone` has passed.
 */
export async function* folderContent(bytes: Bytes, tally: Tally, keepsHoles: boolean, sourceDone: () => Promise<void>) {
  const tree = new Tree();
  for (let entry = await nextEntry(bytes); entry; entry = await nextEntry(bytes)) {
    const header = tree.admit(entry);
    if (!header) {
      if (entry.size > 0)
        throw new EnvhopError('unsupported', `"${shown(entry.name)}" is of a kind that cannot be copied`);
      tally.skip(shown(entry.name));
      continue;
    }
    if (header.sparse && !keepsHoles) {
      tally.noteFilled(shown(entry.name));
      yield* filledFile(bytes, header, header.sparse, tally);
    } else {
      yield* encodeHeader(header);
      if (header.type === TYPES.folder) continue;
      yield* passBytes(bytes, header.size, tally);
      yield await bytes.exactly(padding(header.size));
      if (header.sparse) tally.bytes += header.sparse.fullSize - header.size;
    }
    tally.files++;
  }
  await sourceDone();
  const modes = Buffer.from(
    tree.lockedFolders.map(({ mode, name }) => `${mode.toString(8)}\0./${name}\0`).join(''),
    'latin1',
  );
  const whole = encodeHeader({ name: 'whole', type: TYPES.file, mode: 0o600, size: modes.length, link: '' });
  yield Buffer.concat([...whole, modes, Buffer.alloc(padding(modes.length) + 2 * BLOCK)]);
}

async function* filledFile(bytes: Bytes, header: Header, { fullSize, extents }: Sparse, tally: Tally) {
  yield* encodeHeader({ ...header, size: fullSize, sparse: undefined });
  let position = 0;
  for (const { offset, size } of extents) {
    for (; position < offset; position += ZEROS.length) {
      const zeros = ZEROS.subarray(0, offset - position);
      tally.bytes += zeros.length;
      yield zeros;
    }
    yield* passBytes(bytes, size, tally);
    position = offset + size;
  }
  await bytes.exactly(padding(header.size));
  yield Buffer.alloc(padding(fullSize));
}

/**
 * Joins small pieces, since each write costs a system call and a packet. The destination changes nothing without the
 * last piece, so `beforeLast` is the last moment to stop a copy.
 */
export async function* batched(
  pieces: AsyncIterable<Buffer> | Iterable<Buffer>,
  beforeLast: () => void,
): AsyncGenerator<Buffer> {
  let batch: Buffer[] = [];
  let size = 0;
  const joined = () => (batch.length === 1 && batch[0]) || Buffer.concat(batch);
  for await (const piece of pieces) {
    if (size >= BATCH_BYTES && piece.length > 0) {
      yield joined();
      [batch, size] = [[], 0];
    }
    batch.push(piece);
    size += piece.length;
  }
  beforeLast();
  yield joined();
}
