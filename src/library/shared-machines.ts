import { newMachines } from '../actions/machines.ts';
import { LOCAL, type Target } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import { removeLeftovers } from './program.ts';

export interface SharedMachines {
  readonly machines: Machines;
  /** The last user's call closes them. */
  release(): Promise<void>;
}

/** By first hop, so that the targets behind one host share its login. */
const byFirstHop = new Map<string, { readonly machines: Machines; users: number }>();
/** With those that are still closing. */
let unclosed = 0;

export function shareMachines(target: Target): SharedMachines {
  const { id } = target.hops[0] ?? LOCAL;
  const shared = byFirstHop.get(id) ?? { machines: newMachines(), users: 0 };
  byFirstHop.set(id, shared);
  if (++shared.users === 1) unclosed++;
  return {
    machines: shared.machines,
    async release() {
      if (--shared.users > 0) return;
      byFirstHop.delete(id);
      await shared.machines.close();
      if (--unclosed === 0) await removeLeftovers();
    },
  };
}
