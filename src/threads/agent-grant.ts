import { EnvhopError, hasCode } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import { Consent, type ResolvedIdentity } from '../policy/consent.ts';
import { denies, readGrants } from '../policy/grants.ts';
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
    const state = saved.use(target);
    if (state === 'unasked' && hasCode(error, 'EPERM')) throw inSandbox(target);
    return state;
  });
  if (grantState === 'denied') throw denied(target);
  if (grantState === 'unasked') throw notGranted(target, saved.lapse(target));
}

export function refuseDenied(target: Target): void {
  if (readGrants().some((grant) => denies(grant, target.id))) throw denied(target);
}

/** A sandbox with no network refuses the launcher's socket too, so this run's answers cannot be known. */
const inSandbox = ({ id }: Target): EnvhopError =>
  new EnvhopError(
    'refused',
    `This command runs in a sandbox with no network, so it cannot reach ${id}. ` +
      "Use envhop's tools, such as copy, or ask to run the command outside the sandbox.",
  );
