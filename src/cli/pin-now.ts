import { EnvhopError } from '../config/error.ts';
import { Consent } from '../policy/consent.ts';
import type { Pattern } from '../target/pattern.ts';
import { hasPins } from '../target/pin.ts';
import { parseTarget } from '../target/target.ts';
import { withLinks } from './linking.ts';

const PATIENCE_SECONDS = 5;

/** Holds a new grant to what its name means at this moment. Where that cannot be learnt, its first use does it. */
export async function pinNow(pattern: Pattern): Promise<void> {
  const target = pattern.includes('*') ? undefined : parseTarget(pattern);
  if (!target || !hasPins(target)) return;
  try {
    await withLinks(
      async (links) => new Consent({ allow: [], unconfined: [] }).notice(target, await links.to(target).open()),
      {
        mayPrompt: false,
        connectSeconds: PATIENCE_SECONDS,
      },
    );
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
  }
}
