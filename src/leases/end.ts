import { EnvhopError, messageOf, reworded } from '../base/error.ts';
import { parseTarget } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import { checkLease, isBeingCreated, markEnded, update } from './check.ts';
import { engineOf, wantedOf } from './engines.ts';
import { copiesIn, leftWork, type Pulled, type PullOptions, pullCopies, whileRunning } from './pull.ts';
import type { Lease } from './records.ts';
import { typedId } from './wording.ts';

export interface EndOptions extends Omit<PullOptions, 'dryRun'> {
  /** `false` removes it at once, in one call of its engine: for a caller that has just pulled, or wants nothing. */
  readonly pull?: boolean;
  /** Removes it even if some of its work cannot come home. */
  readonly force?: boolean;
  /** For its record and the log, such as "its conversation ended". */
  readonly reason?: string;
  /** Brings home what no pull does, while the lease runs. Returns whether all of it came. */
  bringResults?(lease: Lease): Promise<boolean>;
}

export interface Ending {
  /** It has `ended`, unless it is kept for work that could not come home. The reports say which. */
  readonly lease: Lease;
  /** By this call. */
  readonly wasRemoved?: boolean;
  readonly pulled: readonly Pulled[];
  /** With `force`, why a pull failed. */
  readonly problem?: string;
}

/** Pulls every project that has a copy there, and then removes the lease. Jobs that still run there end with it. */
export async function endLease(machines: Machines, given: Lease, options: EndOptions = {}): Promise<Ending> {
  const { pull = true, force = false, reason, bringResults, ...pullOptions } = options;
  if (isBeingCreated(given))
    throw new EnvhopError('busy', `${given.id} is still being created, by the envhop with process id ${given.pid}.`);
  const lease = pull || given.state === 'creating' ? await checkLease(machines, given) : given;
  if (lease.state === 'ended') return { lease, pulled: [] };
  if (lease.state === 'creating') {
    const advice = 'If its request is still on its way, envhop removes it when it is next there.';
    throw new EnvhopError('busy', `The creation of ${lease.id} was cut short, and it is not there. ${advice}`);
  }
  let [pulled, problem]: [Pulled[], string | undefined] = [[], undefined];
  let hasAllResults = true;
  const bringAll = async () => {
    hasAllResults = (await bringResults?.(lease)) ?? true;
    return pullCopies(machines, lease, pullOptions);
  };
  try {
    if (pull && mayHoldWork(lease)) pulled = await whileRunning(machines, lease, bringAll);
  } catch (error) {
    options.signal?.throwIfAborted();
    problem = messageOf(error);
    const advice = `The lease is kept. To give up its work: envhop rm --force ${typedId(lease)}`;
    if (!force) throw reworded(error, `${problem}\n${advice}`);
  }
  if (!force && (!hasAllResults || pulled.some(({ report }) => leftWork(report))))
    return { lease: lease.state === 'stopped' ? await update(lease, { hasWork: true }) : lease, pulled };
  options.signal?.throwIfAborted();
  return { lease: await removeLease(machines, lease, reason), wasRemoved: true, pulled, problem };
}

/** If a project's list of copies cannot be read, the pull will say so. */
export function mayHoldWork(lease: Lease): boolean {
  let isUnknown = false;
  const copies = copiesIn(lease, () => {
    isUnknown = true;
  });
  return isUnknown || copies.length > 0;
}

export async function removeLease(machines: Machines, lease: Lease, reason = 'it was removed'): Promise<Lease> {
  const { engineId: id } = lease;
  // Closed first, its link does not report the end as a loss.
  if (id) await machines.to(parseTarget(lease.id)).close();
  if (id) await engineOf(machines, lease).remove({ ...wantedOf(lease), id });
  return markEnded(lease, reason);
}
