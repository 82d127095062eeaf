import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { lastLine } from '../../../base/text.ts';
import type { Hop } from '../../../hops/hop.ts';
import { finding } from '../../../link/profile.ts';
import { finish, type SideStream } from '../../../link/stream.ts';
import type { Machine } from '../../../machine/machine.ts';
import type { RuntimeFile } from './packages.ts';
import { type Packing, PLAIN, packingFor } from './packing.ts';
import { APPEND } from './scripts.ts';

/** Appends `file` from `offset` on to `destination` in the target. */
export type Sender = (file: RuntimeFile, offset: number, destination: string, signal: AbortSignal) => Promise<void>;

/** Sent plain, and timed, to learn the link's speed. */
const SAMPLES = [4 << 20, 16 << 20];
/** A sample that takes less mostly measures the round trips around it, so a larger one follows. */
const TELLING_SECONDS = 1;

/** Sends from this machine, compressed if the link proves slow. */
export function directSender(machine: Machine): Sender {
  let packing: Packing | undefined;

  async function send(path: string, range: { start: number; end?: number }, destination: string, signal: AbortSignal) {
    const { pack, unpack } = packing ?? PLAIN;
    const stream = await machine.link.stream(APPEND, [destination, ...unpack]);
    const started = performance.now();
    // When the far end stops reading, its own words say why.
    pipeline(createReadStream(path, { ...range, highWaterMark: 1 << 20 }), pack(), stream.stdin).catch(() => {});
    await expectSuccess(stream, signal);
    return (performance.now() - started) / 1000;
  }

  return async (file, offset, destination, signal) => {
    let start = offset;
    for (const bytes of SAMPLES) {
      if (packing || file.size - start <= bytes) break;
      const seconds = await send(file.path, { start, end: start + bytes - 1 }, destination, signal);
      start += bytes;
      if (seconds >= TELLING_SECONDS || bytes === SAMPLES.at(-1)) packing = await packingFor(machine, bytes / seconds);
    }
    await send(file.path, { start }, destination, signal);
  };
}

/** Copies from the runtime in `folder` on the machine that the hop starts from, so nothing crosses the network. */
export function relaySender(parent: Machine, folder: string, hop: Hop): Sender {
  return async (file, offset, destination, signal) => {
    const append = hop.wrap(['sh', '-c', APPEND, 'sh', destination, 'cat'], parent.link.options);
    const script =
      'from=$1 start=$2; shift 2; { [ "$start" = 1 ] && cat "$from" || tail -c "+$start" "$from"; } | "$@"';
    const stream = await parent.link.stream(finding(quote(hop.client), parent.link.hop) + script, [
      `${folder}/${file.name}`,
      String(offset + 1),
      ...append,
    ]);
    stream.stdin.end();
    await expectSuccess(stream, signal);
  };
}

/** Returns what the stream printed. */
export async function expectSuccess(stream: SideStream, signal: AbortSignal): Promise<string> {
  if (signal.aborted) stream.destroy();
  signal.addEventListener('abort', stream.destroy);
  try {
    const { status, stdout, stderr } = await finish(stream);
    if (status === 0) return stdout;
    throw new StepError(/no space|quota/i.test(stderr) ? 'the disk has no space left' : lastLine(stderr));
  } finally {
    signal.removeEventListener('abort', stream.destroy);
    stream.destroy();
  }
}

/** The target answered, and the answer was no. */
export class StepError extends EnvhopError {
  constructor(cause: string) {
    super(`${cause || 'a step failed without a word'}. Fix that there, then switch again.`);
  }
}
