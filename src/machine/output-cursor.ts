import type { Slice } from './jobs.ts';

/** `missed` counts the bytes just before these that were skipped, or are no longer kept. */
type Take = (bytes: Buffer, missed: number) => unknown;

/** Goes through a job's output once, in order, however often it is asked and whichever link is up. */
export class OutputCursor {
  #offset: number;
  #skipTo = 0;
  #end = Infinity;

  constructor(
    private readonly readPage: (from: number) => Promise<Slice>,
    from = 0,
  ) {
    this.#offset = from;
  }

  /** Where the bytes that have been taken end. */
  get offset(): number {
    return this.#offset;
  }

  /** Says whether there was any. A job may print faster than this reads, so the end is where it was at first. */
  async readNew(take: Take, signal?: AbortSignal): Promise<boolean> {
    const before = this.#offset;
    for (this.#end = Infinity; this.#offset < this.#end; ) {
      signal?.throwIfAborted();
      const { start, bytes, total } = await this.readPage(Math.max(this.#offset, this.#skipTo));
      if (bytes.length === 0) break;
      const missed = start - this.#offset;
      this.#offset = start + bytes.length;
      this.#end = Math.min(this.#end, total);
      await take(bytes, missed);
    }
    return this.#offset > before;
  }

  /** For `take`. If more than `behind` bytes are waiting, only the last `kept` of them are read. */
  skipIfBehind(behind: number, kept = behind): void {
    if (this.#end - this.#offset > behind) this.#skipTo = this.#end - kept;
  }
}
