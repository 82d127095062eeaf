import { EnvhopError } from '../base/error.ts';
import type { Target } from '../hops/target.ts';
import { type CreateOptions, createLease } from '../leases/create.ts';
import { type LeasePlan, type LeaseRequest, planLease } from '../leases/plan.ts';
import type { Lease } from '../leases/records.ts';
import type { Machines } from '../machine/machines.ts';
import { isAgent } from '../policy/agent.ts';
import { requireCreateGrant } from './enter.ts';

/** Plans a lease for whoever runs this process. It connects to nothing. */
export function planForCaller(host: Target, request: LeaseRequest): LeasePlan {
  const plan = planLease(host, request, isAgent() ? 'agent' : 'person');
  if (!isAgent() || plan.mayBeUnattended) return plan;
  throw new EnvhopError(
    'refused',
    `The template ${plan.template} has mounts or flags, and this is an agent's shell. ` +
      'Name it to env_switch, which asks the person.',
  );
}

/** Creates a lease if whoever runs this process may. */
export async function createForCaller(
  machines: Machines,
  host: Target,
  request: LeaseRequest,
  { say, ...options }: CreateOptions & { say(message: string): void },
): Promise<Lease> {
  const plan = planForCaller(host, request);
  const forAgent = await requireCreateGrant(machines, plan);
  const onTidied = ({ id }: Lease) => say(`Removed ${id}, which had stopped with nothing left to pull.`);
  return createLease(machines, plan, { onTidied, ...options, ...forAgent });
}
