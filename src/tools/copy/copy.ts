import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import type { Machine } from '../../machine/machine.ts';
import { HopError, LinkLostError } from '../../machine/machine.ts';
import type { Tally } from './content.ts';
import { End } from './end.ts';
import { MEASURE, RECEIVE, SEND } from './scripts.ts';
import { openSource } from './source.ts';

export interface Location {
  readonly machine: Machine;
  /** Absolute, or from `~`, or from `cwd`. */
  readonly path: string;
  /** By default, where the target's last hop lands. */
  readonly cwd?: string;
}

export interface Progress {
  readonly bytes: number;
  readonly files: number;
  /** For a folder this is an estimate, and comes late. */
  readonly totalBytes: number | undefined;
}

export interface CopyOptions {
  readonly signal?: AbortSignal;
  /** Called a few times a second, and never for a quick copy. */
  readonly onProgress?: (progress: Progress) => void;
}

export interface Copied extends Readonly<Tally> {
  /** The absolute path of the copy. */
  readonly path: string;
}

const PROGRESS_MS = 200;

/**
 * Copies a file or a folder as `cp -R` would: into `to` if that is a folder, else under its name.
 * The destination does not change until everything has arrived.
 */
export async function copy(from: Location, to: Location, options: CopyOptions = {}): Promise<Copied> {
  const sender = new End(from, SEND, [], options.signal);
  const receiver = new End(to, RECEIVE, [nameOf(from.path)], options.signal);
  const tally: Tally = { bytes: 0, files: 0, skipped: [] };
  let stopReporting = () => {};
  try {
    await Promise.all([sender.started, receiver.started]);
    const source = await openSource(sender, tally);
    stopReporting = report(from, source.size, tally, options);

    const { stdin } = await receiver.started;
    stdin.write(`${source.announcement}\n`);
    const [path, folder] = [await receiver.field(), await receiver.field()];
    if (from.machine.target.id === to.machine.target.id && source.folder && `${folder}/`.startsWith(source.folder)) {
      throw new EnvhopError('the destination is inside the source');
    }
    await pipeline(source.content, stdin).catch(async (error: unknown) => {
      // When the receiver stops reading, its own words say why.
      if (error instanceof EnvhopError) throw error;
    });
    await receiver.succeeded();
    return { ...tally, path };
  } catch (error) {
    await receiver.giveUp();
    throw explained(error, from, to, options);
  } finally {
    stopReporting();
    sender.destroy();
    receiver.destroy();
  }
}

/** `.` stands for a source with no name of its own, whose content goes straight into the destination. */
function nameOf(path: string): string {
  const name = posix.basename(path);
  return name === '' || name === '..' || /^~\/*$/.test(path) ? '.' : name;
}

function report(from: Location, size: number | undefined, tally: Tally, { onProgress }: CopyOptions): () => void {
  if (!onProgress) return () => {};
  let totalBytes = size;
  let measuring: End | undefined;
  const timer = setInterval(() => {
    if (totalBytes === undefined && !measuring) {
      measuring = new End(from, MEASURE, []);
      const kilobytes = measuring.field('\t');
      kilobytes.then((text) => (totalBytes = Number(text) * 1024 || undefined)).catch(() => {});
    }
    onProgress({ bytes: tally.bytes, files: tally.files, totalBytes });
  }, PROGRESS_MS);
  return () => {
    clearInterval(timer);
    measuring?.destroy();
  };
}

function explained(error: unknown, from: Location, to: Location, { signal }: CopyOptions): unknown {
  const [source, destination] = [from, to].map(({ machine, path }) => `${machine.target.id}:${plainLine(path)}`);
  if (signal?.aborted) return new EnvhopError(`The copy of ${source} to ${destination} was cancelled.`);
  if (!(error instanceof EnvhopError) || error instanceof HopError || error instanceof LinkLostError) return error;
  return new EnvhopError(`Cannot copy ${source} to ${destination}: ${error.message}.`, { cause: error });
}
