import type { Target } from '../../hops/target.ts';
import { isWithin, leaseNamed, readLeases } from '../../leases/records.ts';

/**
 * Whether the target is, or lies in, a lease whose image an agent chose. Another alias of the host, or the container's
 * id in place of its name, leads to the same image, so the lease's name and the target's `identity` count too.
 */
export function runsAgentsImage({ id }: Target, identity = ''): boolean {
  // Read by name, a damaged record throws and so passes nothing.
  const named = (id.match(/envhop-[0-9a-f]{6}/g) ?? []).flatMap((name) => leaseNamed(name) ?? []);
  const found = readLeases().filter(
    (lease) => isWithin(id, lease) || (lease.engineId && identity.includes(lease.engineId)),
  );
  return [...named, ...found].some(({ imageChosenBy }) => imageChosenBy === 'agent');
}
