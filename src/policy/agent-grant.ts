import type { Target } from '../target/target.ts';
import { askStanding } from '../threads/control-client.ts';
import { Consent } from './consent.ts';
import { denied, notGranted } from './refusals.ts';

/** The agent's launcher knows this run's flags and answers too. Where it cannot be reached, saved grants decide. */
export async function requireAgentGrant(target: Target, launcherSocket: string): Promise<void> {
  const saved = () => new Consent({ allow: [], unconfined: [] }).use(target);
  const standing = await askStanding(launcherSocket, target).catch(saved);
  if (standing === 'denied') throw denied(target);
  if (standing === 'unasked') throw notGranted(target);
}
