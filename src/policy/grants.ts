import { join } from 'node:path';
import * as z from 'zod';
import { stateFolder } from '../base/folders.ts';
import { StateFile } from '../config/state-file.ts';
import { matches, type Pattern, parsePattern } from '../hops/pattern.ts';
import { record } from './audit.ts';
import { updateLocked } from './locked.ts';

const grantSchema = z.object({
  pattern: z.string().transform(parsePattern),
  /** `unconfined` allows too, and accepts that Codex's sandbox may be unable to run there. */
  effect: z.enum(['allow', 'unconfined', 'deny']),
  /** What names meant when the grant was first used on them. */
  pins: z.record(z.string(), z.string()).optional(),
});

export type Grant = z.infer<typeof grantSchema>;

const fileSchema = z.object({ grants: z.array(grantSchema) });

const grantsFile = () => new StateFile(join(stateFolder(), 'grants.json'), 1, fileSchema);

export function readGrants(): Grant[] {
  return grantsFile().read()?.grants ?? [];
}

/** Host names have no letter case, so a denial has none either. */
export const denies = ({ effect, pattern }: Grant, id: string): boolean =>
  effect === 'deny' && matches(pattern.toLowerCase() as Pattern, id.toLowerCase());

/** Sets what holds for each pattern, in place of what did. */
export async function saveGrants(patterns: readonly Pattern[], effect: Grant['effect']): Promise<void> {
  const added = [...new Set(patterns)].map((pattern) => ({ pattern, effect }));
  await updateGrants((grants) => [...grants.filter((grant) => !patterns.includes(grant.pattern)), ...added]);
  for (const { pattern } of added) record({ target: pattern, action: 'grant', decision: effect });
}

export async function removeGrants(patterns: readonly Pattern[]): Promise<void> {
  await updateGrants((grants) => grants.filter((grant) => !patterns.includes(grant.pattern)));
  for (const pattern of patterns) record({ target: pattern, action: 'grant', decision: 'revoke' });
}

export function updateGrants(change: (grants: Grant[]) => Grant[]): Promise<void> {
  return updateLocked(grantsFile(), () => ({ grants: change(readGrants()) }));
}
