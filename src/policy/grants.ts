import { join } from 'node:path';
import * as z from 'zod';
import { stateFolder } from '../base/folders.ts';
import { StateFile } from '../config/state-file.ts';
import { matches, type Pattern, parsePattern } from '../hops/pattern.ts';
import { record } from './audit.ts';
import { updateLocked } from './locked.ts';

const grantSchema = z.object({
  pattern: z.string().transform(parsePattern),
  /**
   * `unconfined` allows too, and accepts that Codex's sandbox may be unable to run there.
   * `create` allows leases in the target, and not the target itself.
   */
  effect: z.enum(['allow', 'unconfined', 'create', 'deny']),
  /** What names meant when the grant was first used on them. */
  pins: z.record(z.string(), z.string()).optional(),
});

export type Grant = z.infer<typeof grantSchema>;

/** `create` has its own list, so that an older envhop, which does not know that effect, still reads the rest. */
const fileSchema = z.object({ grants: z.array(grantSchema), create: z.array(grantSchema).optional() });

const grantsFile = () => new StateFile(join(stateFolder(), 'grants.json'), 1, fileSchema);

export function readGrants(): Grant[] {
  const { grants = [], create = [] } = grantsFile().read() ?? {};
  return [...grants, ...create];
}

/** Host names have no letter case, so a denial has none either. */
export const denies = ({ effect, pattern }: Grant, id: string): boolean =>
  effect === 'deny' && matches(pattern.toLowerCase() as Pattern, id.toLowerCase());

/** Sets what holds for each pattern, in place of what did. Entering and creating are set apart, and a denial replaces both. */
export async function saveGrants(patterns: readonly Pattern[], effect: Grant['effect']): Promise<void> {
  const added = [...new Set(patterns)].map((pattern) => ({ pattern, effect }));
  const isReplaced = (old: Grant) =>
    patterns.includes(old.pattern) && (effect === 'deny' || isForCreating(old) === (effect === 'create'));
  await updateGrants((grants) => [...grants.filter((grant) => !isReplaced(grant)), ...added]);
  for (const { pattern } of added) record({ target: pattern, action: 'grant', decision: effect });
}

/** Removes all that is saved for the patterns, or `only` the grants with that effect. */
export async function removeGrants(patterns: readonly Pattern[], only?: Grant['effect']): Promise<void> {
  const isRemoved = ({ pattern, effect }: Grant) => patterns.includes(pattern) && effect === (only ?? effect);
  await updateGrants((grants) => grants.filter((grant) => !isRemoved(grant)));
  for (const pattern of patterns) record({ target: pattern, action: 'grant', detail: only, decision: 'revoke' });
}

export function updateGrants(change: (grants: Grant[]) => Grant[]): Promise<void> {
  return updateLocked(grantsFile(), () => {
    const all = change(readGrants());
    const create = all.filter(isForCreating);
    return { grants: all.filter((grant) => !isForCreating(grant)), ...(create.length > 0 && { create }) };
  });
}

const isForCreating = ({ effect }: Grant): boolean => effect === 'create';
