import { Readable, type Writable } from 'node:stream';
import type { Target } from '../target/target.ts';
import { type Channel, newNonce } from './dial.ts';
import { LinkLostError } from './errors.ts';
import { withArguments } from './quote.ts';
import { type Reader, tailOf } from './reader.ts';

/** A script that runs beside the link with streams of its own. Both outputs must be read. */
export interface SideStream {
  readonly stdin: Writable;
  readonly stdout: Reader;
  readonly stderr: Readable;
  /** The script's exit status, as the target saw it. Rejects if the link ended first. */
  readonly status: Promise<number>;
  /** The far shell, which leads the script's process group. */
  readonly pid: string;
  destroy(): void;
}

export async function openStream(
  target: Target,
  dial: (command: string) => Promise<Channel>,
  script: string,
  args: readonly string[],
): Promise<SideStream> {
  const nonce = newNonce();
  // A client's exit code cannot tell a failed command from a failed link, so the status travels in a trailer.
  // The outer shell outlives signals to its group, and its own "Killed" goes nowhere.
  const channel = await dial(
    `trap : HUP INT QUIT TERM PIPE; exec 3>&2 2>/dev/null; (exec 2>&3 3>&-; ${withArguments(script, args)});` +
      ` printf '\\000${nonce}%03d' "$?" >&3; exit 0`,
  );
  const trailer = new Trailer(`\0${nonce}`);
  const stderr = Readable.from(trailer.strip(channel.stderr.rest()), { objectMode: false });
  const status = new Promise<number>((resolve, reject) => {
    stderr.once('close', () =>
      trailer.status === undefined ? reject(new LinkLostError(target)) : resolve(trailer.status),
    );
  });
  // A caller that destroys the stream has no use for its status.
  status.catch(() => {});
  return { stdin: channel.stdin, stdout: channel.stdout, stderr, status, pid: channel.pid, destroy: channel.destroy };
}

/** Waits for a stream whose output is a few lines of text. */
export async function finish(stream: SideStream): Promise<{ status: number; stdout: string; stderr: string }> {
  const [stdout, stderr, status] = await Promise.all([
    tailOf(stream.stdout.rest()),
    tailOf(stream.stderr),
    stream.status,
  ]);
  return { status, stdout, stderr };
}

const STATUS_DIGITS = 3;

/** Takes the marker and the status behind it out of a stream, and delays nothing else. */
export class Trailer {
  status: number | undefined;
  readonly #marker: Buffer;

  constructor(marker: string) {
    this.#marker = Buffer.from(marker);
  }

  async *strip(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const length = this.#marker.length + STATUS_DIGITS;
    let held: Buffer = Buffer.alloc(0);
    for await (const chunk of chunks) {
      let bytes = Buffer.concat([held, chunk]);
      const found = bytes.indexOf(this.#marker);
      if (found >= 0 && bytes.length >= found + length) {
        const digits = bytes.toString('latin1', found + this.#marker.length, found + length);
        if (/^\d+$/.test(digits)) this.status = Math.min(Number(digits), 255);
        bytes = Buffer.concat([bytes.subarray(0, found), bytes.subarray(found + length)]);
      }
      const safe = this.#partialStart(bytes, length);
      held = bytes.subarray(safe);
      if (safe > 0) yield bytes.subarray(0, safe);
    }
    if (held.length > 0) yield held;
  }

  /** Where an unfinished trailer might begin. The marker's first byte occurs in it only once. */
  #partialStart(bytes: Buffer, length: number): number {
    const start = bytes.lastIndexOf(this.#marker.subarray(0, 1));
    if (start < 0 || bytes.length - start >= length) return bytes.length;
    const candidate = bytes.subarray(start, start + this.#marker.length);
    return candidate.equals(this.#marker.subarray(0, candidate.length)) ? start : bytes.length;
  }
}
