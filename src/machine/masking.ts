// Hides values in a command's output. Each byte becomes a star, so that offsets stay as they are.
import type { Slice } from './jobs.ts';

/** A shorter value, such as `1` or `true`, would blot out ordinary output. */
const SHORTEST = 6;

export class Mask {
  readonly #values: Buffer[];
  /** How far before or after a byte the value that it is part of can reach. */
  readonly #reach: number;

  constructor(values: readonly string[] = []) {
    // A terminal prints each line break as CRLF.
    const forms = values.flatMap((value) => [value, value.replaceAll('\n', '\r\n')]);
    this.#values = [...new Set(forms)].map((form) => Buffer.from(form)).filter(({ length }) => length >= SHORTEST);
    this.#reach = Math.max(0, ...this.#values.map(({ length }) => length - 1));
  }

  get isEmpty(): boolean {
    return this.#values.length === 0;
  }

  apply(bytes: Buffer): Buffer {
    const masked = Buffer.from(bytes);
    for (const value of this.#values) {
      for (let at = bytes.indexOf(value); at >= 0; at = bytes.indexOf(value, at + 1))
        masked.fill('*', at, at + value.length);
    }
    return masked;
  }

  /** Reads output that is kept by offset. Until it has `ended`, last bytes that may begin a value are held back. */
  async read(read: (from: number, most: number) => Promise<Slice>, from: number, most: number, ended: boolean) {
    const before = Math.min(from, this.#reach);
    let raw = await read(from - before, before + most + this.#reach);
    // What follows the bytes before `from` is no longer kept.
    if (endOf(raw) <= from && endOf(raw) < raw.total) raw = await read(from, most + this.#reach);
    const total = raw.total - (ended || endOf(raw) < raw.total ? 0 : this.#unfinished(raw.bytes));
    const start = Math.max(from, raw.start);
    const end = Math.max(start, Math.min(start + most, total));
    return { start, bytes: this.apply(raw.bytes).subarray(start - raw.start, end - raw.start), total };
  }

  /** Returns a function that takes output cut anywhere, and gives what can be shown so far. With no chunk it gives the rest. */
  stream(): (chunk?: Buffer) => Buffer {
    let recent = Buffer.alloc(0);
    let held = 0;
    return (chunk) => {
      const from = recent.length - held;
      const bytes = Buffer.concat(chunk ? [recent, chunk] : [recent]);
      held = chunk ? Math.min(this.#unfinished(bytes), bytes.length - from) : 0;
      recent = bytes.subarray(Math.max(0, bytes.length - held - this.#reach));
      return this.apply(bytes).subarray(from, bytes.length - held);
    };
  }

  /** How many of the last bytes are the beginning of a value. */
  #unfinished(bytes: Buffer): number {
    for (let length = Math.min(this.#reach, bytes.length); length > 0; length--) {
      const begins = (value: Buffer) =>
        value.length > length && value.compare(bytes, bytes.length - length, bytes.length, 0, length) === 0;
      if (this.#values.some(begins)) return length;
    }
    return 0;
  }
}

const endOf = ({ start, bytes }: Slice): number => start + bytes.length;
