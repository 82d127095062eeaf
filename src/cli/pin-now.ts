import { EnvhopError } from '../base/error.ts';
import type { Pattern } from '../hops/pattern.ts';
import { hasPins } from '../hops/pin.ts';
import { parseTarget } from '../hops/target.ts';
import { Consent } from '../policy/consent.ts';
import { withMachines } from './linking.ts';

const PATIENCE_SECONDS = 5;

/** Holds a new grant to what its name means at this moment. Where that cannot be learnt, its first use does it. */
export async function pinNow(pattern: Pattern): Promise<void> {
  const target = pattern.includes('*') ? undefined : parseTarget(pattern);
  if (!target || !hasPins(target)) return;
  try {
    await withMachines(
      async (machines) => new Consent({ allow: [], unconfined: [] }).notice(target, await machines.to(target).open()),
      {
        mayPrompt: false,
        connectSeconds: PATIENCE_SECONDS,
      },
    );
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
  }
}
