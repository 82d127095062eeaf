import { once } from 'node:events';
import { printedByCommands } from '../../agents/codex/runtime/printed.ts';
import { inertOutput } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import type { ListedJob } from '../../machine/jobs.ts';
import type { Machines } from '../../machine/machines.ts';
import { OutputCursor } from '../../machine/output-cursor.ts';
import { warn } from '../print.ts';

const PAGE_BYTES = 1 << 20;

/** Prints the last `bytes` of a job's output. With `follow` it goes on, and returns the job's exit code. */
export async function tail(machines: Machines, listed: ListedJob, bytes: number, follow: boolean): Promise<number> {
  const job = machines.to(listed.target).jobAt(listed);
  const decode = listed.isServer ? printedByCommands() : undefined;
  const text = new TextDecoder();
  const unread = new AbortController();
  const first = Math.max(0, (await job.read(0, 0)).total - bytes);
  const cursor = new OutputCursor((from) => job.read(from, PAGE_BYTES), first);

  const print = async (page: Buffer, missed: number) => {
    if (missed > 0 && !decode) warn(`${missed} bytes are no longer kept.`);
    const printed = decode?.(page) ?? page;
    const shown = process.stdout.isTTY ? inertOutput(text.decode(printed, { stream: true })) : printed;
    if (!process.stdout.write(shown)) await once(process.stdout, 'drain').catch(dropError('printing output'));
    if (!process.stdout.writable) unread.abort();
  };
  const read = () => {
    if (!process.stdout.writable) unread.abort();
    return cursor.readNew(print, unread.signal);
  };

  try {
    await read();
    if (!follow) return 0;
    return (await job.follow({ read, live: true, untilClosed: true, signal: unread.signal })) ?? 1;
  } catch (error) {
    if (unread.signal.aborted) return 0;
    throw error;
  }
}
