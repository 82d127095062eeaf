import { EnvhopError } from '../../base/error.ts';
import {
  BLOCK,
  damaged,
  decodeExtents,
  decodeFullSize,
  decodeHeader,
  EXTENTS,
  type Header,
  padding,
  SPARSE,
  type Sparse,
  TYPES,
  untilNul,
} from './format.ts';

const MAX_EXTENSION = 1 << 20;
const MAX_EXTENTS = 1_000_000;

/** Hands out a stream's bytes by count. */
export class Bytes {
  readonly #chunks: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Returns at least one byte, and at most `limit`. */
  async some(limit: number): Promise<Buffer> {
    while (this.#held.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) throw new EnvhopError('bad-reply', 'the source ended early');
      this.#held = next.value;
    }
    const piece = this.#held.subarray(0, limit);
    this.#held = this.#held.subarray(piece.length);
    return piece;
  }

  async exactly(count: number): Promise<Buffer> {
    const pieces = [];
    for (let left = count; left > 0; left -= pieces.at(-1)?.length ?? 0) pieces.push(await this.some(left));
    return Buffer.concat(pieces);
  }

  /** Looks at the next bytes, and leaves them to be read. */
  async startsWith(text: string): Promise<boolean> {
    if (this.#held.length < text.length) {
      const start = await this.exactly(text.length);
      this.#held = Buffer.concat([start, this.#held]);
    }
    return this.#held.toString('latin1', 0, text.length) === text;
  }
}

/** Reads the next entry's header, with any long name that precedes it. Its content is the caller's to read. */
export async function nextEntry(bytes: Bytes): Promise<Header | undefined> {
  let extended: Partial<Header> = {};
  for (let extensions = 0; extensions < 8; extensions++) {
    const block = await bytes.exactly(BLOCK);
    const header = decodeHeader(block);
    if (header?.type === SPARSE) {
      const file = { ...header, ...extended, type: TYPES.file };
      return { ...file, sparse: await readSparse(bytes, block, file.size) };
    }
    if (!header || !'LKxg'.includes(header.type)) return header && { ...header, ...extended };
    if (header.size > MAX_EXTENSION) throw damaged();
    const body = await bytes.exactly(header.size + padding(header.size));
    if (header.type === 'L') extended = { ...extended, name: untilNul(body) };
    if (header.type === 'K') extended = { ...extended, link: untilNul(body) };
    if (header.type === 'x') extended = { ...extended, ...paxFields(body.toString('latin1', 0, header.size)) };
  }
  throw damaged();
}

async function readSparse(bytes: Bytes, header: Buffer, storedSize: number): Promise<Sparse> {
  let { extents, more } = decodeExtents(header, EXTENTS.inHeader);
  for (let blocks = 0; more; blocks++) {
    if (blocks * EXTENTS.inBlock.count > MAX_EXTENTS) throw damaged();
    const next = decodeExtents(await bytes.exactly(BLOCK), EXTENTS.inBlock);
    extents.push(...next.extents);
    more = next.more;
  }
  let [end, stored] = [0, 0];
  for (const { offset, size } of extents) {
    // After an extent that ends inside a block, tars disagree on where the next one starts, and so on the next header.
    if (offset < end || (size > 0 && stored % BLOCK !== 0)) throw damaged();
    [end, stored] = [offset + size, stored + size];
  }
  const fullSize = decodeFullSize(header);
  if (end !== fullSize || stored !== storedSize) throw damaged();
  return { fullSize, extents };
}

/** Each record is `LENGTH KEY=VALUE` and a newline. */
function paxFields(text: string): Partial<Header> {
  let fields: Partial<Header> = {};
  for (let rest = text; rest !== ''; ) {
    const length = Number.parseInt(rest, 10);
    const [, key, value = ''] = /^\d+ ([^=]+)=(.*)\n$/s.exec(rest.slice(0, length)) ?? [];
    if (key === undefined || key.startsWith('GNU.sparse')) throw damaged();
    if (key === 'path') fields = { ...fields, name: value };
    if (key === 'linkpath') fields = { ...fields, link: value };
    if (key === 'size' && !/^\d{1,14}$/.test(value)) throw damaged();
    if (key === 'size') fields = { ...fields, size: Number(value) };
    rest = rest.slice(length);
  }
  return fields;
}
