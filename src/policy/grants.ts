import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { z } from 'zod';
import { stateFolder } from '../config/folders.ts';
import { StateFile } from '../config/state-file.ts';
import { type Pattern, parsePattern } from '../target/pattern.ts';

const grantSchema = z.object({
  pattern: z.string().transform(parsePattern),
  /** `unconfined` allows too, and accepts that Codex's sandbox may be unable to run there. */
  effect: z.enum(['allow', 'unconfined', 'deny']),
});

export type Grant = z.infer<typeof grantSchema>;

const grantsFile = () =>
  new StateFile(join(stateFolder(), 'grants.json'), 1, z.object({ grants: z.array(grantSchema) }));

export function readGrants(): Grant[] {
  return grantsFile().read()?.grants ?? [];
}

/** Sets what holds for each pattern, in place of what did. */
export function saveGrants(patterns: readonly Pattern[], effect: Grant['effect']): Promise<void> {
  const added = [...new Set(patterns)].map((pattern) => ({ pattern, effect }));
  return updateGrants((grants) => [...grants.filter((grant) => !patterns.includes(grant.pattern)), ...added]);
}

export function removeGrants(patterns: readonly Pattern[]): Promise<void> {
  return updateGrants((grants) => grants.filter((grant) => !patterns.includes(grant.pattern)));
}

async function updateGrants(change: (grants: Grant[]) => Grant[]): Promise<void> {
  const file = grantsFile();
  await file.makeFolder();
  const release = await lock(file.path, {
    realpath: false,
    retries: { retries: 200, minTimeout: 10, maxTimeout: 100 },
  });
  try {
    await file.write({ grants: change(readGrants()) });
  } finally {
    await release();
  }
}
