import { once } from 'node:events';
import pLimit from 'p-limit';
import { EnvhopError } from '../base/error.ts';
import { exitCodeFor } from '../base/exit-code.ts';
import { dropError } from '../base/trace.ts';
import { visibleLine } from '../base/visible.ts';
import type { Target } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { Process } from '../machine/programs.ts';
import { colorsFor } from './colors.ts';
import { labelLines } from './label-lines.ts';
import { LINK_FAILED } from './linking.ts';
import { escalating, exitOn, handlingSignals } from './signals.ts';
import { resolveCwd } from './working-folder.ts';

/** Runs one command in several targets, `limit` at a time. Returns the highest exit code. */
export async function runOnEach(
  machines: readonly Machine[],
  argv: readonly string[],
  { limit, cwd }: { limit: number; cwd?: string },
): Promise<number> {
  const shared = new Set(machines.flatMap(machinesOnTheWay));
  const running = new Set<Process>();
  let stoppedBy: NodeJS.Signals | undefined;

  async function runOn(machine: Machine): Promise<number> {
    // A connection that others share must belong to a shell, and not to one command's stream.
    const nearestShared = shared.has(machine) ? machine : machine.parent;
    if (nearestShared?.parent) await nearestShared.open();
    const folder = await resolveCwd(machine, cwd);
    if (stoppedBy) return exitCodeFor(stoppedBy);
    const stream = await machine.spawn(argv, { cwd: folder });
    running.add(stream);
    stream.stdin.end();
    const ended = stream.status.finally(() => running.delete(stream) && (shared.has(machine) || machine.close()));
    const [status] = await Promise.all([
      ended,
      showLabelled(machine.target, stream.stdout.rest(), process.stdout),
      showLabelled(machine.target, stream.stderr, process.stderr),
      stoppedBy && stream.kill(stoppedBy),
    ]);
    return status;
  }

  async function runAndReport(machine: Machine): Promise<number> {
    const { status, note } = await (stoppedBy ? skipped(stoppedBy) : outcomeOf(runOn(machine)));
    if (status !== 0) warnAbout(machine.target, note);
    return status;
  }

  const stop = escalating((signal) => {
    stoppedBy ??= signal;
    return Promise.all([...running].map((stream) => stream.kill(signal).catch(dropError('passing a signal on'))));
  });
  // A reader that has had enough ends the commands, as it would a pipeline.
  process.stdout.once('error', () => stop('SIGPIPE'));
  const statuses = await handlingSignals(
    (signal) => (running.size > 0 ? stop(signal) : exitOn(signal)),
    () => pLimit(limit).map(machines, runAndReport),
  );
  return Math.max(...statuses);
}

const machinesOnTheWay = ({ parent }: Machine): Machine[] => (parent ? [parent, ...machinesOnTheWay(parent)] : []);

const skipped = (signal: NodeJS.Signals) => ({ status: exitCodeFor(signal), note: 'not run' });

async function outcomeOf(run: Promise<number>): Promise<{ status: number; note: string }> {
  try {
    const status = await run;
    return { status, note: `exit ${status}` };
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    return { status: LINK_FAILED, note: error.message };
  }
}

export const warnAbout = (target: Target, message: string): void =>
  console.error(`${labelOf(target, process.stderr)}envhop: ${visibleLine(message)}`);

const labelOf = (target: Target, out: NodeJS.WriteStream): string => `${colorsFor(out).cyan(`[${target.id}]`)} `;

export async function showLabelled(
  target: Target,
  chunks: AsyncIterable<Buffer>,
  out: NodeJS.WriteStream,
): Promise<void> {
  for await (const lines of labelLines(chunks, labelOf(target, out), out.isTTY)) {
    if (out.writable && !out.write(lines)) await once(out, 'drain').catch(dropError('waiting for a reader'));
  }
}
