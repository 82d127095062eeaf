import { EnvhopError } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import type { Pattern } from '../hops/pattern.ts';
import { hasPins } from '../hops/pin.ts';
import { parseTarget } from '../hops/target.ts';
import { Consent } from '../policy/consent.ts';
import { withMachines } from './linking.ts';

/** Has a new grant remember what its name means now. If the target cannot be reached, its first use does that. */
export async function pinNow(pattern: Pattern): Promise<void> {
  const target = pattern.includes('*') ? undefined : parseTarget(pattern);
  if (!target || !hasPins(target)) return;
  try {
    await withMachines(
      async (machines) => new Consent({ allow: [], unconfined: [] }).notice(target, await machines.to(target).open()),
      { mayPrompt: false },
    );
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    traceDropped('learning what a new grant means', error);
  }
}
