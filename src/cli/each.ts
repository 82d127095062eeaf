import { once } from 'node:events';
import { EnvhopError } from '../base/error.ts';
import type { Machine } from '../machine/machine.ts';
import type { Process } from '../machine/programs.ts';
import { colorsFor } from './colors.ts';
import { labelLines } from './label-lines.ts';
import { LINK_FAILED } from './linking.ts';
import { codeFor, escalating, exitOn, handlingSignals } from './signals.ts';

/** Runs one command behind several links, `limit` at a time. Returns the highest exit code. */
export async function runOnEach(machines: readonly Machine[], argv: readonly string[], limit: number): Promise<number> {
  const queue = [...machines];
  const carriers = new Set(machines.flatMap(outerLinks));
  const running = new Set<Process>();
  let stoppedBy: NodeJS.Signals | undefined;
  let highest = 0;

  async function runOn(machine: Machine): Promise<number> {
    // A connection that others share must belong to a shell, and not to one command's stream.
    const carrier = carriers.has(machine) ? machine : machine.parent;
    if (carrier?.parent) await carrier.open();
    if (stoppedBy) return codeFor(stoppedBy);
    const stream = await machine.spawn(argv);
    running.add(stream);
    stream.stdin.end();
    const ended = stream.status.finally(() => running.delete(stream) && (carriers.has(machine) || machine.close()));
    const [status] = await Promise.all([
      ended,
      show(machine, stream.stdout.rest(), process.stdout),
      show(machine, stream.stderr, process.stderr),
      stoppedBy && stream.kill(stoppedBy),
    ]);
    return status;
  }

  async function work(): Promise<void> {
    for (let machine = queue.shift(); machine; machine = queue.shift()) {
      const { status, note } = await (stoppedBy ? skipped(stoppedBy) : outcomeOf(runOn(machine)));
      if (status !== 0) console.error(`${labelOf(machine, process.stderr)}envhop: ${note}`);
      highest = Math.max(highest, status);
    }
  }

  const stop = escalating((signal) => {
    stoppedBy ??= signal;
    return Promise.allSettled([...running].map((stream) => stream.kill(signal)));
  });
  // A reader that has had enough ends the commands, as it would a pipeline.
  process.stdout.once('error', () => stop('SIGPIPE'));
  await handlingSignals(
    (signal) => (running.size > 0 ? stop(signal) : exitOn(signal)),
    () => Promise.all(Array.from({ length: Math.min(limit, machines.length) }, work)),
  );
  return highest;
}

const outerLinks = ({ parent }: Machine): Machine[] => (parent ? [parent, ...outerLinks(parent)] : []);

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

const labelOf = ({ target }: Machine, out: NodeJS.WriteStream): string => `${colorsFor(out).cyan(`[${target.id}]`)} `;

async function show(machine: Machine, chunks: AsyncIterable<Buffer>, out: NodeJS.WriteStream): Promise<void> {
  for await (const lines of labelLines(chunks, labelOf(machine, out), out.isTTY)) {
    if (out.writable && !out.write(lines)) await once(out, 'drain').catch(() => {});
  }
}
