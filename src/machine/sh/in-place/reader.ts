import type { Machine } from '../../machine.ts';

/** This much comes over the link, which is quicker than starting a stream. */
const FIRST_BYTES = 256 << 10;

/** Reads a file by offset. Pieces that follow each other come from one stream, which runs ahead of them. */
export class FileReader {
  #source: AsyncGenerator<Buffer> | undefined;
  #held: Buffer = Buffer.alloc(0);
  /** The offset of what is held. */
  #position = 0;
  /** Clients ask for many pieces past the end, each of which would cost a round trip. */
  #end = Infinity;

  constructor(private readonly machine: Machine) {}

  /** Returns fewer bytes only where the file ends. */
  async read(path: string, offset: number, length: number): Promise<Buffer> {
    if (offset >= this.#end) return Buffer.alloc(0);
    if (!this.#source || offset !== this.#position) {
      await this.reset();
      [this.#source, this.#position] = [this.#piecesFrom(path, offset), offset];
    }
    // After a failure the source only says that it is done, which must not pass as the end of the file.
    const source = this.#source;
    this.#source = undefined;
    while (this.#held.length < length && this.#end === Infinity) {
      const { done, value } = await source.next();
      if (done) this.#end = offset + this.#held.length;
      else this.#held = this.#held.length === 0 ? value : Buffer.concat([this.#held, value]);
    }
    const bytes = this.#held.subarray(0, length);
    [this.#source, this.#held, this.#position] = [source, this.#held.subarray(length), offset + bytes.length];
    return bytes;
  }

  /** Forgets what it has read ahead. */
  async reset(): Promise<void> {
    await this.#source?.return(undefined);
    [this.#source, this.#held, this.#end] = [undefined, Buffer.alloc(0), Infinity];
  }

  async *#piecesFrom(path: string, offset: number): AsyncGenerator<Buffer> {
    const first = await this.machine.readRange(path, offset, FIRST_BYTES);
    yield first;
    if (first.length === FIRST_BYTES) yield* this.machine.readStream(path, offset + FIRST_BYTES);
  }
}
