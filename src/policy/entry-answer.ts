import { patternOf } from '../hops/pattern.ts';
import type { Target } from '../hops/target.ts';
import { record } from './audit.ts';
import { type Answer, type Consent, DECISIONS } from './consent.ts';
import { saveGrants } from './grants.ts';
import { declined } from './refusals.ts';

/** Logs the person's answer on whether a thread may enter a target, keeps a lasting one, and throws on a no. */
export async function applyEntryAnswer(
  consent: Consent,
  threadId: string,
  target: Target,
  answer: Answer,
): Promise<void> {
  record({ thread: threadId, target: target.id, action: 'grant', decision: DECISIONS[answer] });
  if (answer === 'no') throw declined(`entering ${target.id}`);
  if (answer === 'session') consent.rememberForThisRun(target, 'allow');
  if (answer === 'always') await saveGrants([patternOf(target)], 'allow');
}
