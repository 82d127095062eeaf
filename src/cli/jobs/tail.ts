import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { pipeFolder } from '../../agents/codex/runtime/pipe-scripts.ts';
import { printedByCommands } from '../../agents/codex/runtime/printed.ts';
import { EnvhopError } from '../../base/error.ts';
import { inertOutput } from '../../base/text.ts';
import type { ListedJob } from '../../machine/jobs.ts';
import type { Machines } from '../../machine/machines.ts';
import { throughOutages } from '../../machine/outages.ts';
import { POLL } from '../../machine/sh/jobs/control.ts';
import { parsePoll } from '../../machine/sh/jobs/report.ts';

const PAGE_BYTES = 1 << 20;
const FOLLOW_MS = 250;

/** Prints the last `bytes` of a job's output. With `follow` it goes on, and returns the job's exit code. */
export async function tail(machines: Machines, job: ListedJob, bytes: number, follow: boolean): Promise<number> {
  const [source, decode] = job.isServer ? [pipeFolder(job.folder), printedByCommands()] : [job.folder, undefined];
  const poll = async (folder: string, from: number, most: number) => {
    const ask = () => machines.to(job.target).link.run(POLL, [folder, String(from), String(most)]);
    const { status, stdout } = await throughOutages(ask, { deadline: () => (follow ? Infinity : 0) });
    if (status !== 0) throw new EnvhopError(`The files of job ${job.id} are gone.`);
    return parsePoll(stdout, from, most);
  };
  const text = new TextDecoder();
  const { total } = (await poll(source, 0, 0)).slice;
  for (let from = Math.max(0, total - bytes); process.stdout.writable; ) {
    // Asked first: the output is then at least as new as the state.
    const { state } = await poll(job.folder, 0, 0);
    const { slice } = await poll(source, from, PAGE_BYTES);
    if (slice.start > from && !decode) console.error(`envhop: ${slice.start - from} bytes are no longer kept.`);
    const printed = decode?.(slice.bytes) ?? slice.bytes;
    const shown = process.stdout.isTTY ? inertOutput(text.decode(printed, { stream: true })) : printed;
    if (!process.stdout.write(shown)) await once(process.stdout, 'drain').catch(() => {});
    from = slice.start + slice.bytes.length;
    if (!follow && (from >= total || slice.bytes.length === 0)) break;
    if (slice.bytes.length > 0) continue;
    if (state.closed || !state.running) return state.exit ?? 1;
    await sleep(FOLLOW_MS);
  }
  return 0;
}
