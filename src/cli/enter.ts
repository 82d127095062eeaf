import { hasPins } from '../hops/pin.ts';
import type { Target } from '../hops/target.ts';
import type { Link } from '../link/link.ts';
import type { Links } from '../link/links.ts';
import { isAgent, requireGrant } from '../policy/agent.ts';

/** Returns the target's link, if whoever runs this command may use it. */
export async function enter(links: Links, target: Target): Promise<Link> {
  await requireGrant(target);
  const link = links.to(target);
  if (isAgent() && hasPins(target)) await requireGrant(target, await link.open());
  return link;
}
