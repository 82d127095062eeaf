// A worker's own lease. It ends by itself at a limit, and the next turn gets another.
import { messageOf, reworded } from '../../base/error.ts';
import { dropError, traceDropped } from '../../base/trace.ts';
import { parseTarget } from '../../hops/target.ts';
import { checkLease } from '../../leases/check.ts';
import { endLease } from '../../leases/end.ts';
import { isIsolatedLease } from '../../leases/plan.ts';
import { whileRunning } from '../../leases/pull.ts';
import { type Lease, leaseAround } from '../../leases/records.ts';
import { typedId } from '../../leases/wording.ts';
import { Clone } from '../../machine/clones.ts';
import type { Coordinator } from '../coordinator.ts';
import type { WorkerRecord } from '../state/record.ts';
import type { Worker } from '../state/worker.ts';
import { Backup } from './backup.ts';

function leaseOf({ lease, remote }: Pick<WorkerRecord, 'lease' | 'remote'>): Lease | undefined {
  const found = lease && remote && leaseAround(parseTarget(remote.target));
  return found?.id === remote?.target ? found : undefined;
}

/** Whether it is a container that cannot reach its host's files, and so needs no sandbox inside. */
export function isIsolated({ record }: Worker): boolean {
  const lease = leaseOf(record);
  return lease !== undefined && isIsolatedLease(lease);
}

/** Asks the engine. `undefined` if the lease runs, or if the worker has none. */
export async function whyLeaseIsOver({ machines }: Coordinator, { record }: Worker): Promise<string | undefined> {
  if (!record.lease) return undefined;
  const known = leaseOf(record);
  const lease = known && (await checkLease(machines, known));
  return lease?.state === 'running' ? undefined : (lease?.reason ?? 'it is no longer there');
}

/** One that has stopped may hold more than the last backup does, so that is taken again first. */
export async function endWorkersLease(coordinator: Coordinator, worker: Worker, force = false): Promise<void> {
  const { machines, project } = coordinator;
  const { remote } = worker.record;
  const lease = leaseOf(worker.record);
  if (!lease || !remote) return;
  if (lease.state === 'stopped') {
    const saving = whileRunning(machines, lease, async () => {
      const clone = new Clone(await coordinator.machineFor(lease.id), remote.worktree);
      if (await clone.exists()) await new Backup(project.git, worker.branch).take(clone);
    });
    await saving.catch((error) => {
      if (force) return traceDropped('saving the work in a stopped lease', error);
      const advice = `To go on from the work as it was last saved, first run: envhop rm --force ${typedId(lease)}`;
      throw reworded(error, `${messageOf(error)} ${advice}`);
    });
  }
  const { lease: after } = await endLease(machines, lease, { force });
  if (after.state !== 'ended') coordinator.tell(`${lease.id} is kept for other work in it. See \`envhop leases\`.`);
}

/** Creates a lease for `use`, and removes it again if that fails. */
export async function inNewLease<Result>(
  coordinator: Coordinator,
  { host, request }: NonNullable<WorkerRecord['lease']>,
  use: (target: string) => Promise<Result>,
): Promise<Result> {
  const lease = await coordinator.createLease(host, request);
  try {
    return await use(lease.id);
  } catch (error) {
    await endLease(coordinator.machines, lease, { pull: false }).catch(dropError('removing an unused lease'));
    throw error;
  }
}
