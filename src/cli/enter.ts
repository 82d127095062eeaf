import { hasPins } from '../hops/pin.ts';
import type { Target } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { isAgent, requireGrant } from '../policy/agent.ts';

/** Returns the target's link, if whoever runs this command may use it. */
export async function enter(machines: Machines, target: Target): Promise<Machine> {
  await requireGrant(target);
  const machine = machines.to(target);
  if (isAgent() && hasPins(target)) await requireGrant(target, await machine.open());
  return machine;
}
