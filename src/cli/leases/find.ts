import { requireGrant } from '../../actions/enter.ts';
import { EnvhopError, hasCode } from '../../base/error.ts';
import { resolveTarget } from '../../hops/names.ts';
import { childOf, parseTarget } from '../../hops/target.ts';
import { type Lease, leaseNamed, readLeases } from '../../leases/records.ts';
import { isAgent } from '../../policy/agent.ts';

/** Takes a lease's id, a short name for that, or its own name, such as `envhop-3fa1c0`. */
export function findLease(text: string): Lease {
  const named = leaseNamed(text);
  if (named) return named;
  const problems: string[] = [];
  const leases = readLeases((problem) => problems.push(problem));
  const id = leases.some((lease) => lease.id === text) ? text : resolveTarget(text).id;
  // Slurm gives a number out again.
  const lease = leases.findLast((one) => one.id === id);
  if (lease) return lease;
  const advice = problems[0] ?? 'envhop removes only what it created, from this machine. See `envhop leases`.';
  throw new EnvhopError('not-found', `${id} is not a lease of yours. ${advice}`);
}

/** From an agent's shell, a lease takes the grant that entering it would. */
export async function requireLeaseGrant({ id, host }: Lease): Promise<void> {
  const parent = parseTarget(host);
  // An allocation has no id until it is granted.
  await requireGrant(childOf(parent, id.split('>').at(-1) ?? '') ?? parent);
}

export async function mayUse(lease: Lease): Promise<boolean> {
  try {
    if (isAgent()) await requireLeaseGrant(lease);
    return true;
  } catch (error) {
    if (hasCode(error, 'not-granted', 'denied')) return false;
    throw error;
  }
}
