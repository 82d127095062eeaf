import { parseTarget, type Target } from '../hops/target.ts';
import { checkLease, update } from '../leases/check.ts';
import { creatorOf } from '../leases/engines.ts';
import { leftWork, whileRunning } from '../leases/pull.ts';
import type { Lease } from '../leases/records.ts';
import { typedId } from '../leases/wording.ts';
import type { Machines } from '../machine/machines.ts';
import type { SyncReport } from '../workspace/report.ts';
import { enter } from './enter.ts';

interface LeasePull {
  readonly known: Lease;
  readonly target: Target;
  readonly dryRun: boolean | undefined;
  say(message: string): void;
}

/** Runs the sync of a pull or a diff for a copy in a lease, which may have reached a limit. */
export async function pullFromLease(
  machines: Machines,
  { known, target, dryRun, say }: LeasePull,
  sync: (where: Target) => Promise<SyncReport>,
): Promise<SyncReport> {
  const [opened] = known.state === 'running' ? await Promise.allSettled([machines.to(target).open()]) : [];
  const lease = opened?.status === 'fulfilled' ? known : await checkLease(machines, known);
  if (lease.state === 'ended' && lease.id === target.id && creatorOf(lease.engine).sharesFiles)
    return sync((await enter(machines, parseTarget(lease.host))).target);
  if (lease.state !== 'stopped') return sync(target);
  // It may have been moved out of an allocation that has ended.
  const moved = parseTarget(lease.id + target.id.slice(known.id.length));
  if (moved.id !== target.id) await enter(machines, parseTarget(lease.host));
  const report = await whileRunning(machines, lease, () => sync(moved));
  if (dryRun || leftWork(report)) return report;
  await update(lease, { hasWork: undefined });
  const removal = lease.holdsResults ? 'Remove it with' : 'envhop removes it when it is next there, or now with';
  say(`${lease.id} has stopped: ${lease.reason}. ${removal}: envhop rm ${typedId(lease)}`);
  return report;
}
