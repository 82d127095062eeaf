import { once } from 'node:events';
import colors from 'picocolors';
import { EnvhopError } from '../config/error.ts';
import type { Link } from '../link/link.ts';
import type { Links } from '../link/links.ts';
import { signalStream } from '../link/signal.ts';
import type { SideStream } from '../link/stream.ts';
import type { Target } from '../target/target.ts';
import { RUN_ARGV } from './attach.ts';
import { labelLines } from './label-lines.ts';
import { LINK_FAILED } from './linking.ts';
import { codeFor, escalating, exitOn, handlingSignals } from './signals.ts';

/** Runs one command in several targets, `limit` at a time. Returns the highest exit code. */
export async function runOnEach(links: Links, targets: readonly Target[], argv: readonly string[], limit: number) {
  const queue = [...targets];
  const running = new Map<SideStream, Link>();
  let stoppedBy: NodeJS.Signals | undefined;
  let highest = 0;

  async function runOn(target: Target): Promise<number> {
    const link = links.to(target);
    await link.open();
    if (stoppedBy) return codeFor(stoppedBy);
    const stream = await link.stream(RUN_ARGV, argv);
    running.set(stream, link);
    if (stoppedBy) await signalStream(link, stream, stoppedBy);
    stream.stdin.end();
    try {
      await Promise.all([
        show(target, stream.stdout.rest(), process.stdout),
        show(target, stream.stderr, process.stderr),
      ]);
      return await stream.status;
    } finally {
      running.delete(stream);
      if (!targets.some(({ id }) => id.startsWith(`${target.id}>`))) await link.close();
    }
  }

  async function work(): Promise<void> {
    for (let target = queue.shift(); target; target = queue.shift()) {
      const { status, note } = await (stoppedBy ? skipped(stoppedBy) : outcomeOf(runOn(target)));
      if (status !== 0) console.error(`${labelOf(target, process.stderr)}envhop: ${note}`);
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
    () => Promise.all(Array.from({ length: Math.min(limit, targets.length) }, work)),
  );
  return highest;
}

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

const labelOf = ({ id }: Target, out: NodeJS.WriteStream): string =>
  `${out.isTTY ? colors.cyan(`[${id}]`) : `[${id}]`} `;

async function show(target: Target, chunks: AsyncIterable<Buffer>, out: NodeJS.WriteStream): Promise<void> {
  for await (const lines of labelLines(chunks, labelOf(target, out), out.isTTY)) {
    if (out.writable && !out.write(lines)) await once(out, 'drain').catch(() => {});
  }
}
