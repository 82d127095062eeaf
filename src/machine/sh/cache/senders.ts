import { createReadStream } from 'node:fs';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { piecesOf } from '../../../base/file-pieces.ts';
import { tailOf } from '../../../base/reader.ts';
import { scriptArgv } from '../../../base/script.ts';
import { dropError } from '../../../base/trace.ts';
import type { Machine } from '../../machine.ts';
import APPEND from './append.sh';
import { type Compression, compressionFor, UNCOMPRESSED } from './compression.ts';
import SEND_FROM_HOST from './send-from-host.sh';
import { type LocalFile, outputOf } from './steps.ts';

/** Appends `file` from `offset` on to `destination` in the target. */
export type Sender = (file: LocalFile, offset: number, destination: string, signal: AbortSignal) => Promise<void>;

/** An uncompressed copy stops, to be timed, if it has taken longer than `ms` to hand over this many bytes. */
interface SpeedCheck {
  readonly bytes: number;
  readonly ms: number;
}

const EARLY_CHECK: SpeedCheck = { bytes: 4 << 20, ms: 400 };
const LATE_CHECK: SpeedCheck = { bytes: 16 << 20, ms: 700 };
/** A sample that takes less may only have met a hiccup, so a larger one follows. */
const ENOUGH_SECONDS = 1;

/** Sends from this machine. If the link proves slow, the rest is compressed. */
export function directSender(machine: Machine): Sender {
  let compression: Compression | undefined;

  return async (file, offset, destination, signal) => {
    let start = offset;
    for (const checks of [[EARLY_CHECK, LATE_CHECK], [LATE_CHECK]]) {
      if (compression) break;
      const sample = { bytes: 0, started: 0 };
      await append(machine, [destination, 'cat'], signal, (stdin) =>
        writeWhileFast(piecesOf(file.path, start), stdin, checks, sample),
      );
      start += sample.bytes;
      if (start >= file.size) return;
      const seconds = (performance.now() - sample.started) / 1000;
      if (seconds >= ENOUGH_SECONDS || checks.length === 1)
        compression = await compressionFor(machine, sample.bytes / seconds);
    }
    const { compress, decompress } = compression ?? UNCOMPRESSED;
    await append(machine, [destination, ...decompress], signal, (stdin) =>
      pipeline(createReadStream(file.path, { start, highWaterMark: 1 << 20 }), compress(), stdin),
    );
  };
}

/** Runs append.sh with the input that `write` gives it. */
async function append(machine: Machine, args: string[], signal: AbortSignal, write: (to: Writable) => Promise<void>) {
  const child = await machine.spawn({ script: APPEND, args });
  signal.addEventListener('abort', child.destroy);
  try {
    signal.throwIfAborted();
    // When the far end stops reading, its own words say why.
    write(child.stdin).catch(dropError('sending a file'));
    const [stderr, status] = await Promise.all([tailOf(child.stderr), child.status, tailOf(child.stdout.rest())]);
    outputOf({ status, stdout: Buffer.alloc(0), stderr });
  } finally {
    signal.removeEventListener('abort', child.destroy);
    child.destroy();
  }
}

/** Stops early if a check finds the link slow. Notes in `sample` when it started and how much it has written. */
async function writeWhileFast(
  pieces: AsyncIterable<Buffer>,
  to: Writable,
  checks: readonly SpeedCheck[],
  sample: { bytes: number; started: number },
): Promise<void> {
  sample.started = performance.now();
  try {
    for await (const piece of pieces) {
      await new Promise<void>((resolve, reject) => to.write(piece, (error) => (error ? reject(error) : resolve())));
      const due = checks.find(({ bytes }) => sample.bytes < bytes && sample.bytes + piece.length >= bytes);
      sample.bytes += piece.length;
      if (due && performance.now() - sample.started > due.ms) return;
    }
  } finally {
    to.end();
  }
}

/** Copies from `folder` on the host that `machine` is entered from, so nothing crosses the network. */
export function hostSender(host: Machine, folder: string, machine: Machine): Sender {
  return async (file, offset, destination, signal) => {
    const argv = await machine.argvFromParent(scriptArgv(APPEND, destination, 'cat'));
    const args = [`${folder}/${file.name}`, String(offset), ...argv];
    outputOf(await host.runLong({ script: SEND_FROM_HOST, args }, { signal }));
  };
}
