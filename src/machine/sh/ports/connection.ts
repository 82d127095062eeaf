import { Duplex } from 'node:stream';
import { EnvhopError } from '../../../base/error.ts';
import { dropError } from '../../../base/trace.ts';

/** How much either side may send on one connection before the other has passed it on. */
export const WINDOW_BYTES = 2 << 20;

/** The far end of one connection, on a stream that many share. */
export interface Peer {
  /** How much it takes at first, and in one message. */
  readonly window: number;
  readonly maxData: number;
  /** A shorter message uses up this much of the window all the same. */
  readonly smallestCharge: number;
  data(bytes: Buffer): void;
  /** Lets it send this many more bytes. */
  widenWindow(bytes: number): void;
  end(): void;
  close(): void;
}

/** Where this side's end cannot be passed on, the connection is closed once it has been silent for this long. */
const SILENCE_MS = 3000;

/** One TCP connection in a target. Each direction has a window, so one that stalls holds up no other. */
export class Connection extends Duplex {
  #credit: number;
  #unsent: { bytes: Buffer; done: () => void } | undefined;
  /** Received, and not yet given back to the peer's window. */
  #taken = 0;
  #wantsMore = false;
  #hasPeerEnded = false;
  #hasPeerClosed = false;
  #silence: NodeJS.Timeout | undefined;

  constructor(private readonly peer: Peer) {
    super({ allowHalfOpen: true, writableHighWaterMark: peer.maxData });
    this.#credit = peer.window;
    this.on('error', dropError('carrying a connection'));
  }

  onData(bytes: Buffer): void {
    this.#taken += bytes.length;
    if (this.#taken > 2 * WINDOW_BYTES || this.#hasPeerEnded)
      throw new EnvhopError('bad-reply', 'it sent more than it was asked for');
    this.#deliver(bytes);
    this.#acknowledge();
  }

  onWindow(bytes: number): void {
    this.#credit += bytes;
    this.#send();
  }

  onEnd(): void {
    this.#hasPeerEnded = true;
    this.push(null);
  }

  onClose(): void {
    this.#hasPeerClosed = true;
    if (!this.#hasPeerEnded) {
      this.destroy(new EnvhopError('failed', 'The connection was reset in the target.'));
      return;
    }
    this.#send();
    // What has arrived is still to be read.
    if (this.readableEnded) this.destroy();
    else this.once('end', () => this.destroy());
  }

  /** The server cannot be told that this side has ended, and might wait for ever. */
  closeWhenSilent(): void {
    this.#silence ??= setTimeout(() => {
      if (!this.#wantsMore) return void this.#silence?.refresh();
      this.peer.close();
      this.onEnd();
      this.onClose();
    }, SILENCE_MS);
  }

  /** Takes the rest of the peer's bytes from a stream that carries nothing else, and so needs no window. */
  async readRestFrom(chunks: AsyncIterable<Buffer>): Promise<void> {
    for await (const bytes of chunks) {
      if (this.destroyed || this.#hasPeerEnded) return;
      this.#deliver(bytes);
      if (!this.#wantsMore) await new Promise((resolve) => this.once('wantsMore', resolve));
    }
  }

  override _read(): void {
    this.#wantsMore = true;
    this.#acknowledge();
    this.emit('wantsMore');
  }

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    const [only] = writes;
    this.#unsent = {
      bytes: only && writes.length === 1 ? only.chunk : Buffer.concat(writes.map(({ chunk }) => chunk)),
      done,
    };
    this.#send();
  }

  override _final(done: () => void): void {
    if (!this.#hasPeerClosed) this.peer.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearTimeout(this.#silence);
    // After both ends the peer closes by itself, once it has passed on what it still holds.
    if (!this.#hasPeerClosed && !(this.#hasPeerEnded && this.writableFinished)) this.peer.close();
    this.emit('wantsMore');
    done(error);
  }

  #deliver(bytes: Buffer): void {
    this.#silence?.refresh();
    // `push` may call `_read`, whose word is then the later one.
    this.#wantsMore = false;
    if (this.push(bytes)) this.#wantsMore = true;
  }

  #acknowledge(): void {
    if (!this.#wantsMore || this.#taken < WINDOW_BYTES / 4 || this.#hasPeerClosed || this.destroyed) return;
    this.peer.widenWindow(this.#taken);
    this.#taken = 0;
  }

  #send(): void {
    const unsent = this.#unsent;
    if (!unsent || this.destroyed) return;
    while (unsent.bytes.length > 0 && !this.#hasPeerClosed) {
      const size = Math.min(unsent.bytes.length, this.peer.maxData);
      const charge = Math.max(size, this.peer.smallestCharge);
      if (charge > this.#credit) return;
      this.#credit -= charge;
      this.peer.data(unsent.bytes.subarray(0, size));
      unsent.bytes = unsent.bytes.subarray(size);
    }
    this.#unsent = undefined;
    unsent.done();
  }
}
