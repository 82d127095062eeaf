import type { Target } from '../target/target.ts';
import { askStanding } from '../threads/control-client.ts';
import { Consent, type Meant } from './consent.ts';
import { denied, notGranted } from './refusals.ts';

/** The agent's launcher knows this run's flags and answers too. Where it cannot be reached, saved grants decide. */
export async function requireAgentGrant(target: Target, launcherSocket: string, meant?: Meant): Promise<void> {
  const saved = new Consent({ allow: [], unconfined: [] });
  if (meant) await saved.notice(target, meant);
  const standing = await askStanding(launcherSocket, target, meant && [...meant.pins]).catch(() => saved.use(target));
  if (standing === 'denied') throw denied(target);
  if (standing === 'unasked') throw notGranted(target, saved.lapse(target));
}
