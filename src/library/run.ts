import { Readable } from 'node:stream';
import { EnvhopError, hasCode, messageOf, reworded } from '../base/error.ts';
import { formatBytes } from '../base/text.ts';
import type { Job, JobCommand } from '../machine/jobs.ts';
import type { Machine } from '../machine/machine.ts';
import { feedInput, followStreams } from '../machine/streamed-job.ts';
import type { Command, RunResult } from './api.d.ts';
import type { Checked } from './arguments.ts';
import { PatientLink } from './job-link.ts';
import { hiddenValues, labelOf, type Place } from './place.ts';

export const jobCommand = (command: Command): JobCommand =>
  // A line that starts with a dash is no flag of the shell's.
  typeof command === 'string' ? { shellCommand: ` ${command}` } : { argv: command };

/** The command is a job, as that of `envhop run` is, so it runs once and loses no output when its link breaks. */
export function run(place: Place, command: Command, options: Checked<'run'>, signal: AbortSignal): Promise<RunResult> {
  const label = labelOf(command);
  const work = async (machine: Machine) => {
    const prepared = await place.prepare(machine, options, signal);
    const streams = { keepsStderrApart: true, takesInput: options.input !== undefined };
    const job = await machine.startJob({ ...jobCommand(command), ...prepared, label, streams }, signal);
    const link = new PatientLink(place, machine, job, signal);
    try {
      const result = await link.outcomeOf(collect(link, job, options, hiddenValues(prepared.masked)));
      job.release();
      return result;
    } catch (error) {
      throw await abandon(place, job, error);
    }
  };
  return place.logged({ action: 'command', detail: label }, signal, work, ({ exitCode }) => `exit ${exitCode}`);
}

async function collect(link: PatientLink, job: Job, { input, maxBytes }: Checked<'run'>, masked: readonly string[]) {
  const { id } = job.target;
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  let [size, lacking] = [0, ''];
  const keepIn = (chunks: Buffer[]) => async (bytes: Buffer) => {
    size += bytes.length;
    chunks.push(bytes);
    if (size <= maxBytes) return;
    const advice = 'Raise maxBytes, or read it with spawn.';
    throw new EnvhopError('over-limit', `A command in ${id} printed over ${formatBytes(maxBytes)}. ${advice}`);
  };
  const onGap = (bytes: number) => {
    lacking = `${formatBytes(bytes)} of it were not kept.`;
  };
  const over = new AbortController();
  const signal = AbortSignal.any([link.signal, over.signal]);
  const following = followStreams(link, job, { stdout: keepIn(stdout), stderr: keepIn(stderr), onGap, masked }, signal);
  // A command must not take input that was cut short for the whole. One that has ended needs no more.
  const feeding =
    input !== undefined &&
    feedInput(link, job, Readable.from([input]), signal).catch((error: unknown) => {
      if (job.state.exit === undefined) throw error;
    });
  const { exit, remark } = await Promise.race([following, feeding ? feeding.then(() => following) : following]).finally(
    () => over.abort(),
  );
  if (remark || lacking) {
    const cause = remark?.slice(1, -1) ?? lacking;
    throw new EnvhopError('job-lost', `A command in ${id} exited with ${exit}, but its output is not whole. ${cause}`);
  }
  return { stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString(), exitCode: exit };
}

/** Ends a command whose result nobody will get, and returns the error to give for it. */
async function abandon({ machines, target }: Place, job: Job, error: unknown): Promise<unknown> {
  // A lost link is no reason to give up the work. The error names the job.
  if (hasCode(error, 'link-lost')) {
    job.leave();
    return error;
  }
  try {
    const machine = machines.to(target);
    if (job.state.closed || hasCode(error, 'replaced')) return error;
    if (!machine.isConnected) throw new EnvhopError('link-lost', 'Its link is down.');
    await job.end();
    return error;
  } catch (failure) {
    return reworded(error, `${messageOf(error)} The job ${job.id} may still be running. ${messageOf(failure)}`);
  } finally {
    job.release();
  }
}
