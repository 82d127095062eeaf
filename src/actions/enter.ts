import { hasPins } from '../hops/pin.ts';
import { LOCAL, type Target } from '../hops/target.ts';
import type { LeasePlan } from '../leases/plan.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { AGENT_VARIABLE, isAgent } from '../policy/agent.ts';
import type { ResolvedIdentity } from '../policy/consent.ts';

/** Returns the target's machine, if whoever runs this command may use it. */
export async function enter(machines: Machines, target: Target): Promise<Machine> {
  await requireGrant(target);
  const machine = machines.to(target);
  if (isAgent() && hasPins(target)) await requireGrant(target, await machine.open());
  return machine;
}

/** For the local end of a copy. An agent's shell has those files anyway, so only a denial of `local` holds. */
export async function useOwnFiles(machines: Machines): Promise<Machine> {
  if (isAgent()) (await import('../threads/agent-grant.ts')).refuseDenied(LOCAL);
  return machines.to(LOCAL);
}

/** A person at the command line needs no grant. */
export async function requireGrant(target: Target, resolved?: ResolvedIdentity): Promise<void> {
  const socket = process.env[AGENT_VARIABLE];
  if (socket === undefined) return;
  // Loaded late, to keep the person's own commands quick.
  const { requireAgentGrant } = await import('../threads/agent-grant.ts');
  await requireAgentGrant(target, socket, resolved);
}

/** Throws unless whoever runs this command may create the lease. Returns options to pass on to `createLease`. */
export async function requireCreateGrant(
  machines: Machines,
  { host }: LeasePlan,
): Promise<{ owner?: string; admit?(target: Target): void }> {
  const socket = process.env[AGENT_VARIABLE];
  if (socket === undefined) return {};
  const { refuseDenied, requireAgentCreateGrant } = await import('../threads/agent-grant.ts');
  const owner = await requireAgentCreateGrant(host, socket);
  if (hasPins(host)) await requireAgentCreateGrant(host, socket, await machines.to(host).open());
  return { owner, admit: refuseDenied };
}
