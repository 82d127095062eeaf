import type { Target } from '../../hops/target.ts';
import { isIsolatedLease } from '../../leases/plan.ts';
import { leaseAround } from '../../leases/records.ts';
import { type AgentsLease, Consent, type ConsentFlags } from '../../policy/consent.ts';

/** A `Consent` in which the permission to create a lease also covers entering it. */
export const consentWithLeases = (flags: ConsentFlags): Consent => new Consent(flags, agentsLease);

/** The person's own leases, and those that needed their answer, are entered like any other target. */
function agentsLease(target: Target): AgentsLease | undefined {
  const lease = leaseAround(target);
  if (lease?.id !== target.id || lease.createdBy !== 'agent' || lease.state === 'ended') return undefined;
  return lease.mayBeUnattended ? { isIsolated: isIsolatedLease(lease) } : undefined;
}
