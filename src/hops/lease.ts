// A lease is known by its name, so that every link into one keeps it from being idle, whichever envhop opens it.
import { scriptArgv } from '../base/script.ts';
import type { Hop } from './hop.ts';
import MARK_ACTIVE from './scripts/mark-active.sh';

export const isLeaseName = (name: string): boolean => /^envhop-[0-9a-f]{6}$/.test(name);

/** If `name` is a lease's, entering the hop counts as activity there, and so does a link's heartbeat. */
export function withHeartbeat(hop: Hop, name: string): Hop {
  if (!isLeaseName(name)) return hop;
  return {
    ...hop,
    heartbeat: { script: MARK_ACTIVE, args: [name] },
    wrap: (inner, options) => hop.wrap(scriptArgv(MARK_ACTIVE, name, ...inner), options),
  };
}
