import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { dropError } from '../base/trace.ts';
import { isLocal } from '../hops/target.ts';
import { endedWithLinkBy } from '../leases/records.ts';
import type { Machine } from '../machine/machine.ts';
import { withoutFileContents } from '../policy/redact.ts';
import type { KnownJob } from '../threads/jobs/known-job.ts';
import type { Thread } from '../threads/thread.ts';
import { type JobParts, reportOn, startFor } from './start-job.ts';
import { inTarget, type Visit } from './target-tool.ts';
import type { Tool } from './tool.ts';

/** Long enough to see a command fail at its start. */
const START_WAIT_S = 2;
const CONDITION_WAIT_S = 120;
const END_WAIT_MS = 10_000;
const MAX_OTHERS_SHOWN = 20;

const blankAsAbsent = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => value || undefined, schema.optional());

const jobsInput = z.object({
  cmd: blankAsAbsent(z.string()),
  workdir: z.string().optional(),
  job: blankAsAbsent(z.string()),
  until: blankAsAbsent(z.string().max(1000)),
  port: blankAsAbsent(z.coerce.number().int().min(1).max(65_535)),
  wait_s: z.number().min(0).optional(),
  end: z.boolean().optional(),
});

export const justification = blankAsAbsent(z.string().max(1000).describe('Asks to leave the sandbox'));

const sandboxedInput = jobsInput.extend({ justification });

type Input = z.infer<typeof sandboxedInput>;

export function jobsTool<T extends Thread>(parts: JobParts<T>): Tool {
  const { jobs } = parts;
  return inTarget<Input, T>(
    {
      name: 'env_jobs',
      description:
        'Start cmd as a job that outlives this conversation, or tail or end a job; with neither, list them. ' +
        'Waits up to wait_s for its exit, the plain text until, or a listening port.',
      effect: 'command',
      input: parts.hasSandbox ? sandboxedInput : jobsInput,
      where: ({ job }, thread) => (job === undefined ? undefined : jobs.find(thread, job)?.target),
      logged({ cmd, job, end }) {
        const detail = cmd ? `job: ${withoutFileContents(cmd)}` : end && job && `end job ${plainLine(job, 40)}`;
        return detail ? { action: 'command', detail } : undefined;
      },
      async run(input, visit) {
        const { cmd, job, until, port, end } = input;
        if (cmd && (job || end)) throw invalid('give cmd to start a job, or job for one that was started; not both.');
        if (cmd) return start({ ...input, cmd }, visit, parts);
        if (job) return follow({ ...input, job }, visit, parts);
        if (until || port || end) throw invalid('name the job.');
        return list(visit, parts);
      },
    },
    parts,
  );
}

const invalid = (fault: string): EnvhopError => new EnvhopError('invalid-input', `Nothing ran: ${fault}`);

const waitMs = ({ wait_s: seconds, until, port }: Input, usual: number): number =>
  1000 * (seconds ?? (until || port ? CONDITION_WAIT_S : usual));

async function start<T extends Thread>(input: Input & { cmd: string }, visit: Visit<T>, parts: JobParts<T>) {
  const { until, port } = input;
  const context = await visit.enter();
  const { machine } = context;
  // The wait would otherwise end at once, on another program's port.
  if (port && (await machine.isListening(port)))
    throw new EnvhopError('conflict', `Nothing ran: something listens on port ${port} there already.`);
  const started = await startFor(visit, context, { ...input, isDetached: true }, parts);
  const result = await reportOn(started, { machine, until, port, ms: waitMs(input, START_WAIT_S) }, visit, parts);
  const reaper = started.known.job.state.exit === undefined && endedWithLinkBy(visit.target);
  return reaper ? `${result}\n[${reaper} ends it when the link closes, so it will not outlive this run.]` : result;
}

async function follow<T extends Thread>(input: Input & { job: string }, visit: Visit<T>, parts: JobParts<T>) {
  const { job: id, until, port, end } = input;
  const { machine } = await visit.enter();
  const own = parts.jobs.find(visit.thread, id);
  const known = own ?? (await othersJob(id, machine, visit.thread, parts));
  if (!end) return reportOn({ known }, { machine, until, port, ms: waitMs(input, 0) }, visit, parts);
  if (!own) throw new EnvhopError('refused', `Another conversation started it. The person can: envhop jobs end ${id}`);
  await known.job.end();
  return reportOn({ known }, { machine, ms: END_WAIT_MS }, visit, parts);
}

async function othersJob<T extends Thread>(id: string, machine: Machine, thread: T, { jobs }: JobParts<T>) {
  const found = (await jobs.othersIn(thread, machine)).find((known) => known.id === id);
  if (found) return found;
  throw new EnvhopError('not-found', `There is no job ${plainLine(id, 40)}. With no arguments, env_jobs lists them.`);
}

async function list<T extends Thread>(visit: Visit<T>, parts: JobParts<T>): Promise<string> {
  const { jobs, access } = parts;
  const { thread, target } = visit;
  const findOthers = async (): Promise<KnownJob[]> => {
    const mayLook = (isLocal(target) && parts.isLocalFree) || access.mayUse(thread, target);
    return mayLook ? jobs.othersIn(thread, (await visit.enter()).machine) : [];
  };
  const [own, others] = await Promise.all([
    jobs.describeOwn(thread),
    findOthers().then(
      (found) => jobs.describe(thread, found.slice(-MAX_OTHERS_SHOWN)),
      dropError("listing a target's jobs"),
    ),
  ]);
  const heading = own.length > 0 ? "This conversation's jobs:" : 'This conversation has no job running.';
  return [heading, ...own, ...(others?.length ? ['Other jobs here:', ...others] : [])].join('\n');
}
