// `envhop run --attach`: a run that was detached, whose envhop stopped waiting, or whose lease reached a limit.
import { setTimeout as sleep } from 'node:timers/promises';
import { enter, requireGrant } from '../../actions/enter.ts';
import { EnvhopError } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { parseTarget } from '../../hops/target.ts';
import { checkLease } from '../../leases/check.ts';
import { creatorOf } from '../../leases/engines.ts';
import { whileRunning } from '../../leases/pull.ts';
import { type Lease, leaseNamed } from '../../leases/records.ts';
import { endInput } from '../../machine/streamed-job.ts';
import { LINK_FAILED } from '../linking.ts';
import type { Outcome, RunContext } from './context.ts';
import { plainSink } from './output.ts';
import { forgetRun, leasesWith, type RunRecord, targetIn, workspaceOf } from './records.ts';
import { Run } from './run.ts';
import { RunLink } from './run-link.ts';

const CHECKS = 10;

export async function takeUp(context: RunContext, record: RunRecord): Promise<Outcome> {
  const lease = await leaseOf(context, record);
  if (lease) return takeFromLease(context, record, lease);
  if (!record.lease) return followToEnd(context, record);
  await forgetRun(record);
  throw new EnvhopError('not-found', `${record.target} has ended. Nothing of the run is left there.`);
}

/** Finishes a run of this process's. If a limit of its lease cut it short, the results come by another way. */
export function conclude(context: RunContext, run: Run): Promise<Outcome> {
  return run.finish(async (record) => {
    const lease = await leaseIfOver(context, record).catch(dropError('checking a lease'));
    if (!lease) return undefined;
    const problem = `lease ${lease.state}`;
    try {
      // Its output has been shown.
      const outcome = await takeFromLease(context, { ...record, exit: record.exit ?? LINK_FAILED }, lease);
      return { ...outcome, exit: record.exit, problem: outcome.problem ?? problem };
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      context.say(error.message);
      return { status: LINK_FAILED, problem };
    }
  });
}

/** An engine may call it running for a moment after it has refused the link. */
async function leaseIfOver(context: RunContext, record: RunRecord): Promise<Lease | undefined> {
  for (let tries = 0; tries < CHECKS; tries++) {
    const lease = await leaseOf(context, record);
    if (lease?.state !== 'running') return lease;
    await sleep(1000, undefined, { signal: context.interrupts.waiting });
  }
  return undefined;
}

async function leaseOf({ machines }: RunContext, record: RunRecord): Promise<Lease | undefined> {
  const known = record.lease ? leaseNamed(record.lease) : leasesWith(record).at(-1);
  if (known) await requireGrant(parseTarget(record.target));
  return known && checkLease(machines, known);
}

async function takeFromLease(context: RunContext, record: RunRecord, lease: Lease): Promise<Outcome> {
  if (lease.state === 'ended') return takeFromHost(context, record, lease);
  if (lease.state === 'stopped') context.say(`${lease.id} has stopped: ${lease.reason}. Starting it for the results.`);
  const moved = { ...record, target: targetIn(lease, record) ?? record.target };
  return whileRunning(context.machines, lease, () => followToEnd(context, moved));
}

/** An allocation's copy stays on its host. The job's files were on the node. */
async function takeFromHost(
  context: RunContext,
  record: RunRecord,
  { id, host, engine, reason }: Lease,
): Promise<Outcome> {
  const ended = `${id} has ended: ${reason}.`;
  if (id !== record.target || !creatorOf(engine).sharesFiles) {
    await forgetRun(record);
    throw new EnvhopError('not-found', `${ended} It kept no disk, so the run's results are lost.`);
  }
  const lost = record.exit === undefined ? " The command's output and exit code went with it." : '';
  context.say(`${ended}${lost} Its files are still on ${host}.`);
  return followToEnd(context, { ...record, target: host, lease: undefined, exit: record.exit ?? LINK_FAILED });
}

async function followToEnd(context: RunContext, record: RunRecord): Promise<Outcome> {
  const { machines, interrupts, patienceSeconds: seconds, say } = context;
  const workspace = workspaceOf(record);
  const machine = await enter(machines, parseTarget(record.target));
  const link = await RunLink.open(machines, machine, { seconds, signal: interrupts.waiting, say });
  const job = machine.jobAt({ target: machine.target, folder: record.job });
  // Its input ended with the envhop that had it.
  if (record.takesInput && record.exit === undefined)
    await endInput(link.reconnector, job).catch(dropError("ending a run's input"));
  const run = new Run(context, link, { record, job, workspace, isTakenUp: true });
  await run.follow({ stdout: plainSink(process.stdout), stderr: plainSink(process.stderr) });
  return conclude(context, run);
}
