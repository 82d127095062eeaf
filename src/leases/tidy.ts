// What envhop does about its old leases when it is at their host again.
import { dropError } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import { bringsSomething } from '../workspace/report.ts';
import { checkLease, update } from './check.ts';
import { mayHoldWork, removeLease } from './end.ts';
import { leftWork, pullCopies, whileRunning } from './pull.ts';
import { forgetLease, type Lease, readLeases } from './records.ts';

export interface TidyOptions {
  readonly signal?: AbortSignal | undefined;
  /** Hears of each old lease that is removed. */
  onTidied?(lease: Lease): void;
}

const REMEMBERED_MS = 30 * 86_400_000;

/** Removes the host's leases that have stopped with nothing left to pull. It asks only about those that can have. */
export async function tidyLeases(machines: Machines, host: Target, { signal, onTidied }: TidyOptions): Promise<void> {
  const ageOf = ({ since }: Lease) => Date.now() - Date.parse(since);
  const mayHaveStopped = (lease: Lease) => ageOf(lease) >= Math.min(lease.idleSeconds, lease.ttlSeconds) * 1000;
  const tidy = async (known: Lease) => {
    const lease = await checkLease(machines, known);
    if (lease.state === 'stopped' && (await removeIfSpent(machines, lease, signal)).state === 'ended')
      onTidied?.(lease);
  };
  for (const lease of readLeases()) {
    if (signal?.aborted) return;
    if (lease.state === 'ended') {
      if (ageOf(lease) > lease.ttlSeconds * 1000 + REMEMBERED_MS) forgetLease(lease);
    } else if (lease.host === host.id && !lease.hasWork && (lease.state !== 'running' || mayHaveStopped(lease))) {
      await tidy(lease).catch(dropError('tidying a lease'));
    }
  }
}

/** Removes a lease that has stopped, if a pull would bring nothing. Otherwise it notes that there is work. */
export async function removeIfSpent(machines: Machines, lease: Lease, signal?: AbortSignal): Promise<Lease> {
  if (lease.state !== 'stopped' || lease.hasWork || lease.holdsResults) return lease;
  const dryRun = () => pullCopies(machines, lease, { dryRun: true, signal });
  const pulled = mayHoldWork(lease) ? await whileRunning(machines, lease, dryRun) : [];
  const hasWork = pulled.some(({ report }) => leftWork(report) || bringsSomething(report));
  return hasWork
    ? update(lease, { hasWork })
    : removeLease(machines, lease, `${lease.reason}, and was removed with nothing left to pull`);
}
