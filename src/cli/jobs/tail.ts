import { once } from 'node:events';
import { printedByCommands } from '../../agents/codex/runtime/printed.ts';
import { inertOutput } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import type { ListedJob } from '../../machine/jobs.ts';
import type { Machines } from '../../machine/machines.ts';
import { warn } from '../print.ts';

const PAGE_BYTES = 1 << 20;

/** Prints the last `bytes` of a job's output. With `follow` it goes on, and returns the job's exit code. */
export async function tail(machines: Machines, listed: ListedJob, bytes: number, follow: boolean): Promise<number> {
  const job = machines.to(listed.target).jobAt(listed);
  const decode = listed.isServer ? printedByCommands() : undefined;
  const text = new TextDecoder();
  const unread = new AbortController();
  let from = Math.max(0, (await job.read(0, 0)).total - bytes);

  const printNew = async () => {
    const before = from;
    // A job may print faster than this reads, so the end is where it was at first.
    for (let end = Infinity; from < end && process.stdout.writable; ) {
      const slice = await job.read(from, PAGE_BYTES);
      if (slice.bytes.length === 0) break;
      if (slice.start > from && !decode) warn(`${slice.start - from} bytes are no longer kept.`);
      const printed = decode?.(slice.bytes) ?? slice.bytes;
      const shown = process.stdout.isTTY ? inertOutput(text.decode(printed, { stream: true })) : printed;
      if (!process.stdout.write(shown)) await once(process.stdout, 'drain').catch(dropError('printing output'));
      from = slice.start + slice.bytes.length;
      end = Math.min(end, slice.total);
    }
    if (!process.stdout.writable) unread.abort();
    return from > before;
  };

  await printNew();
  if (!follow) return 0;
  try {
    return (await job.follow({ read: printNew, live: true, untilClosed: true, signal: unread.signal })) ?? 1;
  } catch (error) {
    if (unread.signal.aborted) return 0;
    throw error;
  }
}
