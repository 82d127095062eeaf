// `envhop run --attach`: a run that was detached, or whose envhop stopped waiting.
import { existsSync } from 'node:fs';
import { EnvhopError } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { parseTarget } from '../../hops/target.ts';
import { checkLease } from '../../leases/check.ts';
import { whileRunning } from '../../leases/pull.ts';
import { type Lease, leaseAround, leaseNamed } from '../../leases/records.ts';
import { endInput } from '../../machine/streamed-job.ts';
import { projectAt } from '../../workspace/project.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { enter, requireGrant } from '../enter.ts';
import { includeFor } from '../workspace/run-sync.ts';
import type { RunContext } from './context.ts';
import { plainSink } from './output.ts';
import { forgetRun, type RunRecord } from './records.ts';
import { Run } from './run.ts';
import { RunLink } from './run-link.ts';

export async function takeUp(context: RunContext, record: RunRecord): Promise<number> {
  if (!existsSync(record.project))
    throw new EnvhopError('not-found', `The project ${record.project} is gone, so nothing can come home.`);
  const lease = await leaseOf(context, record);
  if (lease?.state === 'stopped') context.say(`${lease.id} has stopped: ${lease.reason}. Starting it for the results.`);
  const follow = () => followToEnd(context, record);
  return lease ? whileRunning(context.machines, lease, follow) : follow();
}

async function leaseOf({ machines }: RunContext, record: RunRecord): Promise<Lease | undefined> {
  const target = parseTarget(record.target);
  const known = record.lease ? leaseNamed(record.lease) : leaseAround(target);
  if (known) await requireGrant(target);
  const lease = known && (await checkLease(machines, known));
  if (lease ? lease.state !== 'ended' : !record.lease) return lease;
  forgetRun(record);
  const reason = lease?.reason ? `: ${lease.reason}` : '';
  throw new EnvhopError('not-found', `${record.target} has ended${reason}. Nothing of the run is left there.`);
}

async function followToEnd(context: RunContext, record: RunRecord): Promise<number> {
  const { machines, interrupts, patienceSeconds: seconds, say } = context;
  const machine = await enter(machines, parseTarget(record.target));
  const link = await RunLink.open(machines, machine, { seconds, signal: interrupts.waiting, say });
  const job = machine.jobAt({ target: machine.target, folder: record.job });
  // Its input ended with the envhop that had it.
  if (record.takesInput) await endInput(link.reconnector, job).catch(dropError("ending a run's input"));
  const project = projectAt(record.project);
  const workspace = new Workspace(project, { folder: record.copy, include: includeFor(project) });
  const run = new Run(context, link, { record, job, workspace, isTakenUp: true });
  await run.follow({ stdout: plainSink(process.stdout), stderr: plainSink(process.stderr) });
  return (await run.finish()).status;
}
