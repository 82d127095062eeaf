import { once } from 'node:events';
import { EnvhopError } from '../base/error.ts';
import type { Link } from '../link/link.ts';
import type { SideStream } from '../link/stream.ts';
import { signalStream } from '../machine/sh/signal.ts';
import { runArgv } from './attach.ts';
import { colorsFor } from './colors.ts';
import { labelLines } from './label-lines.ts';
import { LINK_FAILED } from './linking.ts';
import { codeFor, escalating, exitOn, handlingSignals } from './signals.ts';

/** Runs one command behind several links, `limit` at a time. Returns the highest exit code. */
export async function runOnEach(links: readonly Link[], argv: readonly string[], limit: number): Promise<number> {
  const queue = [...links];
  const carriers = new Set(links.flatMap(outerLinks));
  const running = new Map<SideStream, Link>();
  let stoppedBy: NodeJS.Signals | undefined;
  let highest = 0;

  async function runOn(link: Link): Promise<number> {
    // A connection that others share must belong to a shell, and not to one command's stream.
    const carrier = carriers.has(link) ? link : link.parent;
    if (carrier?.hop) await carrier.open();
    if (stoppedBy) return codeFor(stoppedBy);
    const stream = await link.stream(runArgv(link), argv);
    running.set(stream, link);
    stream.stdin.end();
    const ended = stream.status.finally(() => running.delete(stream) && (carriers.has(link) || link.close()));
    const [status] = await Promise.all([
      ended,
      show(link, stream.stdout.rest(), process.stdout),
      show(link, stream.stderr, process.stderr),
      stoppedBy && signalStream(link, stream, stoppedBy),
    ]);
    return status;
  }

  async function work(): Promise<void> {
    for (let link = queue.shift(); link; link = queue.shift()) {
      const { status, note } = await (stoppedBy ? skipped(stoppedBy) : outcomeOf(runOn(link)));
      if (status !== 0) console.error(`${labelOf(link, process.stderr)}envhop: ${note}`);
      highest = Math.max(highest, status);
    }
  }

  const stop = escalating((signal) => {
    stoppedBy ??= signal;
    return Promise.allSettled([...running].map(([stream, link]) => signalStream(link, stream, signal)));
  });
  // A reader that has had enough ends the commands, as it would a pipeline.
  process.stdout.once('error', () => stop('SIGPIPE'));
  await handlingSignals(
    (signal) => (running.size > 0 ? stop(signal) : exitOn(signal)),
    () => Promise.all(Array.from({ length: Math.min(limit, links.length) }, work)),
  );
  return highest;
}

const outerLinks = ({ parent }: Link): Link[] => (parent ? [parent, ...outerLinks(parent)] : []);

const skipped = (signal: NodeJS.Signals) => ({ status: codeFor(signal), note: 'not run' });

async function outcomeOf(run: Promise<number>): Promise<{ status: number; note: string }> {
  try {
    const status = await run;
    return { status, note: `exit ${status}` };
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    return { status: LINK_FAILED, note: error.message };
  }
}

const labelOf = ({ target }: Link, out: NodeJS.WriteStream): string => `${colorsFor(out).cyan(`[${target.id}]`)} `;

async function show(link: Link, chunks: AsyncIterable<Buffer>, out: NodeJS.WriteStream): Promise<void> {
  for await (const lines of labelLines(chunks, labelOf(link, out), out.isTTY)) {
    if (out.writable && !out.write(lines)) await once(out, 'drain').catch(() => {});
  }
}
