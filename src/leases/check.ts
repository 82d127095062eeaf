// Brings a lease's record up to date with what its engine says.
import { formatDuration } from '../base/duration.ts';
import { hasCode } from '../base/error.ts';
import type { Created } from '../hops/creation.ts';
import { STOPPED_BY } from '../hops/creation.ts';
import type { Machines } from '../machine/machines.ts';
import { forgetSpool, registeredSpools } from '../machine/spool-register.ts';
import { record } from '../policy/audit.ts';
import { creatorOf, engineOf, idOf, wantedOf } from './engines.ts';
import { hasOutlivedHost, moveOut } from './move-out.ts';
import { releaseCopies } from './pull.ts';
import { forgetLease, isWithin, type Lease, leaseNamed, readLeases, saveLease } from './records.ts';

/** The request of an envhop that was killed may still be on its way to the engine for this long. */
const IN_FLIGHT_MS = 15 * 60_000;

/** Returns the lease as it is now. One that has stopped with no disk to keep is removed, and has `ended`. */
export async function checkLease(machines: Machines, given: Lease): Promise<Lease> {
  if (given.state === 'ended' || isBeingCreated(given)) return given;
  // Its creator may have finished, and exited, since the record was read.
  const lease = given.state === 'creating' ? await update(given, {}) : given;
  if (lease.state === 'ended') return lease;
  const engine = engineOf(machines, lease);
  let found: Created | undefined;
  try {
    found = await engine.find(wantedOf(lease));
  } catch (error) {
    if (!hasOutlivedHost(lease, error)) throw error;
    return checkLease(machines, await moveOut(lease));
  }
  if (!found) {
    if (lease.state === 'creating' && Date.now() - Date.parse(lease.since) < IN_FLIGHT_MS) return lease;
    const isOverdue = Date.now() >= expiryOf(lease).getTime() && !engine.creator.disk;
    return markEnded(lease, lease.reason ?? (isOverdue ? reachedTtl(lease) : 'it is no longer there'));
  }
  const known = { ...wantedOf(lease), id: found.id, scope: found.scope };
  // Nobody was ever given its id, so it holds no work.
  if (lease.state === 'creating') {
    await engine.remove(known);
    return markEnded({ ...lease, id: idOf(lease, found) }, 'its creation was cut short');
  }
  if (found.state !== 'stopped') return update(lease, { state: 'running', reason: undefined, hasWork: undefined });
  const reason = (lease.state === 'stopped' && lease.reason) || reasonOf(lease, found);
  if (engine.creator.disk) {
    if (lease.state !== 'stopped') log(lease, `stopped: ${reason}`);
    return update(lease, { state: 'stopped', reason });
  }
  await engine.remove(known);
  return markEnded(lease, reason);
}

export const expiryOf = ({ since, ttlSeconds }: Lease): Date => new Date(Date.parse(since) + ttlSeconds * 1000);

/** Call it once the engine no longer has it. */
export async function markEnded(lease: Lease, reason: string): Promise<Lease> {
  const ended: Lease = { ...lease, state: 'ended', reason, hasWork: undefined };
  log(lease, `ended: ${reason}`);
  const { sharesFiles = false } = creatorOf(lease.engine);
  const inner = sharesFiles ? [] : readLeases().filter(({ host, state }) => host === lease.id && state !== 'ended');
  for (const one of inner) await markEnded(one, `${lease.id} has ended`);
  const hadCopies = await releaseCopies(lease, sharesFiles);
  for (const [target, spools] of registeredSpools().spools) if (isWithin(target, lease)) spools.forEach(forgetSpool);
  const isRemembered = lease.owner !== undefined || (sharesFiles && hadCopies);
  if (isRemembered && lease.state !== 'creating') await saveLease(ended);
  else forgetLease(lease);
  return ended;
}

/** Changes the record as it is now, which another envhop may have changed or removed. */
export async function update(lease: Lease, changes: Partial<Lease>): Promise<Lease> {
  const current = leaseNamed(lease.name);
  if (!current || current.state === 'ended') return current ?? { ...lease, state: 'ended', reason: 'it was removed' };
  const next = { ...current, ...changes };
  return JSON.stringify(next) === JSON.stringify(current) ? current : saveLease(next);
}

/** An envhop is still waiting for it. */
export function isBeingCreated({ state, pid }: Lease): boolean {
  try {
    return state === 'creating' && pid !== undefined && process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, 'ESRCH', 'EPERM');
  }
}

const log = ({ owner, id }: Lease, result: string) => record({ thread: owner, target: id, action: 'lease', result });

const reachedTtl = ({ ttlSeconds }: Lease): string => `it reached its ttl of ${formatDuration(ttlSeconds)}`;

function reasonOf(lease: Lease, { exitCode = 0, detail }: Created): string {
  const reasons: Record<number, string> = {
    [STOPPED_BY.ttl]: reachedTtl(lease),
    [STOPPED_BY.idle]: `it was idle for ${formatDuration(lease.idleSeconds)}`,
    [STOPPED_BY.image]: 'its image lacks `date`, `rm` or `sleep`',
  };
  return reasons[exitCode] ?? `something else stopped it${detail ? ` (${detail})` : ''}`;
}
