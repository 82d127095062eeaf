import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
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

/** Sent uncompressed, and timed, to learn the link's speed. */
const SAMPLES = [4 << 20, 16 << 20];
/** A sample that takes less mostly measures the round trips around it, so a larger one follows. */
const ENOUGH_SECONDS = 1;

/** Sends from this machine, compressed if the link proves slow. */
export function directSender(machine: Machine): Sender {
  let compression: Compression | undefined;

  /** Returns the seconds that it took. */
  async function send(path: string, range: { start: number; end?: number }, destination: string, signal: AbortSignal) {
    const { compress, decompress } = compression ?? UNCOMPRESSED;
    const child = await machine.spawn({ script: APPEND, args: [destination, ...decompress] });
    const started = performance.now();
    signal.addEventListener('abort', child.destroy);
    try {
      signal.throwIfAborted();
      const bytes = createReadStream(path, { ...range, highWaterMark: 1 << 20 });
      // When the far end stops reading, its own words say why.
      pipeline(bytes, compress(), child.stdin).catch(dropError('sending a file'));
      const [stderr, status] = await Promise.all([tailOf(child.stderr), child.status, tailOf(child.stdout.rest())]);
      outputOf({ status, stdout: Buffer.alloc(0), stderr });
    } finally {
      signal.removeEventListener('abort', child.destroy);
      child.destroy();
    }
    return (performance.now() - started) / 1000;
  }

  return async (file, offset, destination, signal) => {
    let start = offset;
    for (const bytes of SAMPLES) {
      if (compression || file.size - start <= bytes) break;
      const seconds = await send(file.path, { start, end: start + bytes - 1 }, destination, signal);
      start += bytes;
      if (seconds >= ENOUGH_SECONDS || bytes === SAMPLES.at(-1))
        compression = await compressionFor(machine, bytes / seconds);
    }
    await send(file.path, { start }, destination, signal);
  };
}

/** Copies from `folder` on the host that `machine` is entered from, so nothing crosses the network. */
export function hostSender(host: Machine, folder: string, machine: Machine): Sender {
  return async (file, offset, destination, signal) => {
    const append = await machine.argvFromParent(scriptArgv(APPEND, destination, 'cat'));
    const args = [`${folder}/${file.name}`, String(offset), ...append];
    outputOf(await host.runLong({ script: SEND_FROM_HOST, args }, { signal }));
  };
}
