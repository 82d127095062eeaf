import { EnvhopError } from '../../base/error.ts';
import { BLOCK, damaged, decodeHeader, type Header, padding, untilNul } from './tar-format.ts';

const MAX_EXTENSION = 1 << 20;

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
      if (next.done) throw new EnvhopError('the source ended early');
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
}

/** Reads the next entry's header, with any long name that precedes it. Its content is the caller's to read. */
export async function nextEntry(bytes: Bytes): Promise<Header | undefined> {
  let extended: Partial<Header> = {};
  for (let extensions = 0; extensions < 8; extensions++) {
    const header = decodeHeader(await bytes.exactly(BLOCK));
    if (!header || !'LKxg'.includes(header.type)) return header && { ...header, ...extended };
    if (header.size > MAX_EXTENSION) throw damaged();
    const body = await bytes.exactly(header.size + padding(header.size));
    if (header.type === 'L') extended = { ...extended, name: untilNul(body) };
    if (header.type === 'K') extended = { ...extended, link: untilNul(body) };
    if (header.type === 'x') extended = { ...extended, ...paxFields(body.toString('latin1', 0, header.size)) };
  }
  throw damaged();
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
