import { traceDropped } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import { Consent, type ResolvedIdentity } from '../policy/consent.ts';
import { denied, notGranted } from '../policy/refusals.ts';
import { askGrantState } from './control-client.ts';

/** The agent's launcher knows this run's flags and answers too. Where it cannot be reached, saved grants decide. */
export async function requireAgentGrant(
  target: Target,
  launcherSocket: string,
  resolved?: ResolvedIdentity,
): Promise<void> {
  const saved = new Consent({ allow: [], unconfined: [] });
  if (resolved) await saved.notice(target, resolved);
  const grantState = await askGrantState(launcherSocket, target, resolved && [...resolved.pins]).catch((error) => {
    traceDropped("asking the agent's launcher about a grant", error);
    return saved.use(target);
  });
  if (grantState === 'denied') throw denied(target);
  if (grantState === 'unasked') throw notGranted(target, saved.lapse(target));
}
