import { settingsFor } from '../actions/environment.ts';
import { unlessAborted } from '../base/abort.ts';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { ListedJob, Job as TargetJob } from '../machine/jobs.ts';
import type { Machine } from '../machine/machine.ts';
import type { Command, Job } from './api.d.ts';
import { type Checked, check, SCHEMAS } from './arguments.ts';
import type { Calls } from './calls.ts';
import { PatientLink } from './job-link.ts';
import { hiddenValues, labelOf, type Place } from './place.ts';
import { jobCommand } from './run.ts';

const TAIL_BYTES = 8192;
/** A reply on a link is bounded, and must come within seconds over a slow one. */
const PAGE_BYTES = 1 << 20;

export function startJob(place: Place, calls: Calls, command: Command, options: Checked<'start'>): Promise<Job> {
  const label = labelOf(command);
  return calls.start(options.signal, (signal) => {
    const work = async (machine: Machine) => {
      const prepared = await place.prepare(machine, options, signal);
      const job = await machine.startJob({ ...jobCommand(command), ...prepared, label, detached: true }, signal);
      job.leave();
      // Throws if the link broke before the start.
      const link = new PatientLink(place, machine, job, signal);
      await link.retry(() => job.wait(0));
      return publicJob(place, calls, job, label);
    };
    return place.logged({ action: 'command', detail: label }, signal, work, ({ id }) => `started as the job ${id}`);
  });
}

export function listJobs(place: Place, calls: Calls, isWanted: (job: ListedJob) => boolean): Promise<Job[]> {
  return calls.start(undefined, async (signal) => {
    const machine = await place.reach(signal);
    const { jobs } = await unlessAborted(machine.listJobs(), signal);
    return jobs
      .filter((job) => !job.inner && !job.isServer && isWanted(job))
      .sort((a, b) => Number(a.started) - Number(b.started))
      .map((listed) => publicJob(place, calls, machine.jobAt(listed), listed.command));
  });
}

export async function findJob(place: Place, calls: Calls, id: string): Promise<Job> {
  const [job] = await listJobs(place, calls, (one) => one.id === id);
  if (job) return job;
  throw new EnvhopError('not-found', `${place.target.id} has no job ${plainLine(id, 40)}. See \`envhop jobs --all\`.`);
}

function publicJob(place: Place, calls: Calls, job: TargetJob, command: string): Job {
  const call = <Result>(work: (machine: Machine, signal: AbortSignal) => Promise<Result>, given?: AbortSignal) =>
    calls.start(given, async (signal) => unlessAborted(work(await place.reach(signal), signal), signal));
  // Any read brings the job's state with it.
  const refresh = async () => void (await job.read(0, 0));
  return {
    id: job.id,
    command,
    poll: () => call(() => refresh().then(() => job.state.exit)),
    async wait(options = {}) {
      const follow = async (machine: Machine, signal: AbortSignal) => {
        const link = new PatientLink(place, machine, job, signal);
        const read = () => refresh().then(() => false);
        const following = job.follow({ read, live: true, signal: link.signal, whenConnected: () => link.machine() });
        return (await link.outcomeOf(following)) ?? 1;
      };
      return call(follow, check('options', options, SCHEMAS.abortable).signal);
    },
    async tail(bytes = TAIL_BYTES) {
      check('bytes', bytes, SCHEMAS.tailBytes);
      const masked = hiddenValues(Object.values(settingsFor(place).passed));
      return call((machine) => readTail(machine.jobAt({ target: job.target, folder: job.folder, masked }), bytes));
    },
    end: () => call(() => job.end()),
  };
}

async function readTail(job: TargetJob, most: number): Promise<string> {
  const { total } = await job.read(0, 0);
  let pages: Buffer[] = [];
  for (let from = Math.max(0, total - most); from < total; ) {
    const { start, bytes } = await job.read(from, Math.min(PAGE_BYTES, total - from));
    if (bytes.length === 0) break;
    // What lay between is no longer kept, and the result is one piece.
    pages = start > from ? [bytes] : [...pages, bytes];
    from = start + bytes.length;
  }
  return Buffer.concat(pages).toString();
}
