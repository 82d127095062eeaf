import { EnvhopError, hasCode } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import type { ResolvedIdentity } from '../policy/consent.ts';
import { denies, readGrants } from '../policy/grants.ts';
import { creationNotGranted, denied, notGranted } from '../policy/refusals.ts';
import { askAboutCreating, askGrantState } from './control-client.ts';
import { consentWithLeases } from './leases/consent.ts';

/** The agent's launcher knows this run's flags and answers too. Where it cannot be reached, saved grants decide. */
export async function requireAgentGrant(
  target: Target,
  launcherSocket: string,
  resolved?: ResolvedIdentity,
): Promise<void> {
  const saved = await savedConsent(target, resolved);
  const grantState = await askGrantState(launcherSocket, target, resolved && [...resolved.pins]).catch((error) => {
    traceDropped("asking the agent's launcher about a grant", error);
    const state = saved.use(target);
    if (state === 'unasked' && hasCode(error, 'EPERM')) throw inSandbox(target);
    return state;
  });
  if (grantState === 'denied') throw denied(target);
  if (grantState === 'unasked') throw notGranted(target, saved.lapse(target));
}

/** The same for creating a lease in `host`. Returns the conversation that the lease will belong to. */
export async function requireAgentCreateGrant(
  host: Target,
  launcherSocket: string,
  resolved?: ResolvedIdentity,
): Promise<string> {
  const saved = await savedConsent(host, resolved);
  const asked = { pins: resolved && [...resolved.pins], thread: process.env.CODEX_THREAD_ID };
  const { state, owner } = await askAboutCreating(launcherSocket, host, asked).catch((error) => {
    traceDropped("asking the agent's launcher about creating", error);
    const state = saved.creation(host);
    if (state === 'unasked' && hasCode(error, 'EPERM')) throw inSandbox(host);
    return { state, owner: undefined };
  });
  if (state === 'denied') throw denied(host);
  if (state === 'unasked') throw creationNotGranted(host, saved.lapse(host, 'create'));
  // With no conversation to name, the run as a whole keeps to the limit on leases.
  return owner ?? launcherSocket;
}

async function savedConsent(target: Target, resolved: ResolvedIdentity | undefined) {
  const saved = consentWithLeases({ allow: [], unconfined: [] });
  if (resolved) await saved.notice(target, resolved);
  return saved;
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
