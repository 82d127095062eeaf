import type { Readable } from 'node:stream';
import { dropError } from './trace.ts';

export class OverflowError extends Error {}

/** Reads a byte stream up to markers, in linear time and bounded memory. */
export class Reader {
  readonly #chunks: AsyncIterator<Buffer>;
  /** Called when part of what is awaited has come, and the rest has not. */
  onPartial = () => {};
  /** Each is called whenever bytes come. */
  readonly onData: (() => void)[] = [];
  #held: Buffer[] = [];

  constructor(stream: Readable) {
    this.#chunks = stream[Symbol.asyncIterator]();
  }

  /** What has arrived and is not consumed yet. */
  get heldText(): string {
    return Buffer.concat(this.#held).toString();
  }

  /** Consumes through the next `marker` and returns what preceded it, or `undefined` if the stream ends first. */
  async until(marker: string, limit: number): Promise<Buffer | undefined> {
    let overlap: Buffer = Buffer.alloc(0);
    let size = 0;
    for (let index = 0; ; index++) {
      if (index > 0 && index === this.#held.length) this.onPartial();
      const chunk = this.#held[index] ?? (await this.#pull());
      if (!chunk) return undefined;
      const window = overlap.length > 0 ? Buffer.concat([overlap, chunk]) : chunk;
      const found = window.indexOf(marker);
      if (found >= 0) return this.#take(size - overlap.length + found, marker.length);
      size += chunk.length;
      if (size > limit + marker.length) throw new OverflowError(`more than ${limit} bytes in one reply`);
      overlap = window.subarray(Math.max(0, window.length - marker.length + 1));
    }
  }

  /** Drops the rest of a line that overflowed, and returns its first bytes. */
  async skipLine(): Promise<string> {
    const start = Buffer.concat(this.#held, 64).toString();
    do this.#held = [];
    while ((await this.#pull())?.includes('\n') === false);
    await this.until('\n', Infinity);
    return start;
  }

  /** Everything that is left. */
  async *rest(): AsyncGenerator<Buffer> {
    while (this.#held.length > 0 || (await this.#pull())) yield* this.#held.splice(0);
  }

  /** The same in one piece, or `undefined` as soon as it is longer than `limit`. */
  async all(limit: number): Promise<Buffer | undefined> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.rest()) {
      size += chunk.length;
      if (size > limit) return undefined;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  async #pull(): Promise<Buffer | undefined> {
    // A stream that was destroyed has ended, as far as a reader can tell.
    const next = await this.#chunks.next().catch(dropError('reading a stream'));
    if (!next || next.done) return undefined;
    this.#held.push(next.value);
    for (const listener of this.onData) listener();
    return next.value;
  }

  #take(length: number, skip: number): Buffer {
    const [only] = this.#held;
    const all = only && this.#held.length === 1 ? only : Buffer.concat(this.#held);
    this.#held = all.length > length + skip ? [all.subarray(length + skip)] : [];
    return all.subarray(0, length);
  }
}

/** Drains a stream and returns its last few kilobytes as text. */
export async function tailOf(chunks: AsyncIterable<Buffer>): Promise<string> {
  let tail: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) tail = Buffer.concat([tail, chunk]).subarray(-4096);
  return tail.toString();
}
