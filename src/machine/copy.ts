import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { EnvhopError, reworded } from '../base/error.ts';
import { dropError, traceDropped } from '../base/trace.ts';
import { HopError, LinkLostError } from './machine.ts';
import { newChangeId } from './sh/changes/commit.ts';
import { shownPath } from './sh/changes/reports.ts';
import { batched, Tally } from './sh/copy/content.ts';
import { Destination } from './sh/copy/destination.ts';
import { End, type Location } from './sh/copy/end.ts';
import MEASURE from './sh/copy/measure.sh';
import RECEIVE from './sh/copy/receive.sh';
import SEND from './sh/copy/send.sh';
import { openSource, takeRemark } from './sh/copy/source.ts';

export type { Location };

export interface Progress {
  readonly bytes: number;
  readonly files: number;
  /** For a folder this is an estimate, and comes late. */
  readonly totalBytes: number | undefined;
}

export interface CopyOptions {
  /** Stops the copy with nothing changed. Once everything has been sent it is too late, and the copy ends as usual. */
  readonly signal?: AbortSignal;
  /** Called a few times a second, and never for a quick copy. */
  readonly onProgress?: (progress: Progress) => void;
  /** Called with what the person should know before the destination changes. */
  readonly onWarning?: (sentence: string) => void;
}

export interface Copied {
  /** The absolute path of the copy. */
  readonly path: string;
  readonly files: number;
  readonly bytes: number;
  /** The first of the devices, pipes and sockets that were left out. */
  readonly skipped: readonly string[];
  /** Sentences on what else was not copied just as it was. */
  readonly notes: readonly string[];
}

const PROGRESS_MS = 200;

/**
 * Copies a file or a folder as `cp -R` would: into `to` if that is a folder, else under its name.
 * The destination does not change until everything has arrived and has been checked against it.
 */
export async function copy(from: Location, to: Location, options: CopyOptions = {}): Promise<Copied> {
  const { signal, onWarning = () => {} } = options;
  const what = `${shownLocation(from)} to ${shownLocation(to)}`;
  const cancelled = () => new EnvhopError('cancelled', `The copy of ${what} was cancelled. Nothing was changed.`);
  if (signal?.aborted) throw cancelled();
  const tally = new Tally();
  const sender = new End(from, SEND, [], (line) => takeRemark(line, tally));
  const receiver = new End(to, RECEIVE, [nameInFolder(from.path), newChangeId()]);
  const destination = new Destination(receiver, onWarning);
  let stopReporting = () => {};

  let isSent = false;
  const stop = () => {
    if (isSent) return;
    sender.destroy();
    void receiver.giveUp().then(() => receiver.destroy());
  };
  const passPointOfNoReturn = () => {
    signal?.throwIfAborted();
    isSent = true;
  };
  signal?.addEventListener('abort', stop);
  try {
    const [{ stdin }] = await Promise.all([receiver.started, sender.started]);
    const source = await openSource(sender, tally);
    stopReporting = reportProgress(from, source.size, tally, options);
    // An empty file is whole as soon as it is announced.
    if (source.size === 0) passPointOfNoReturn();
    stdin.write(`${source.announcement}\n`);
    const { path, stage, keepsHoles } = await destination.ready(source.isRepository ?? false);
    if (from.machine.target.id === to.machine.target.id && source.folder && `${stage}/`.startsWith(source.folder)) {
      throw new EnvhopError('invalid-input', 'the destination is inside the source');
    }
    if (source.isSparse && !keepsHoles) tally.noteFilled(shownPath(from.path));
    const content = batched(source.content(keepsHoles), source.size === 0 ? () => {} : passPointOfNoReturn);
    await pipeline(content, stdin).catch((error: unknown) => {
      if (error instanceof EnvhopError || (signal?.aborted && !isSent)) throw error;
      // When the receiver stops reading, its own words say why.
      traceDropped('sending a copy', error);
    });
    await destination.done();
    const { files, bytes, skipped, notes } = tally;
    return { path, files, bytes, skipped, notes };
  } catch (error) {
    await receiver.giveUp();
    if (signal?.aborted && !isSent) throw cancelled();
    if (!(error instanceof EnvhopError) || error instanceof HopError || error instanceof LinkLostError) throw error;
    throw reworded(error, `Cannot copy ${what}: ${error.message}. ${destination.outcome}`);
  } finally {
    signal?.removeEventListener('abort', stop);
    stopReporting();
    sender.destroy();
    receiver.destroy();
  }
}

/** The name that a source takes in a folder. It is `.` for one with no name of its own, whose content goes straight in. */
export function nameInFolder(path: string): string {
  const name = posix.basename(path);
  return name === '' || name === '..' || /^~\/*$/.test(path) ? '.' : name;
}

export const shownLocation = ({ machine, path }: Location): string => `${machine.target.id}:${shownPath(path)}`;

function reportProgress(from: Location, size: number | undefined, tally: Tally, { onProgress }: CopyOptions) {
  if (!onProgress) return () => {};
  let totalBytes = size;
  let measuring: End | undefined;
  const timer = setInterval(() => {
    if (totalBytes === undefined && !measuring) {
      measuring = new End(from, MEASURE);
      const kilobytes = measuring.field('\t');
      kilobytes.then((text) => (totalBytes = Number(text) * 1024 || undefined)).catch(dropError('measuring a folder'));
    }
    onProgress({ bytes: tally.bytes, files: tally.files, totalBytes });
  }, PROGRESS_MS);
  return () => {
    clearInterval(timer);
    measuring?.destroy();
  };
}
