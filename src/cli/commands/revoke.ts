import { EnvhopError } from '../../base/error.ts';
import { readGrants, removeGrants } from '../../policy/grants.ts';
import { patternsFor } from '../patterns.ts';
import { parseFlags } from '../usage.ts';

export const HELP = `Usage: envhop revoke PATTERN...

Removes what \`envhop allow\` or \`envhop deny\` saved for exactly these patterns, also for running conversations.
To end leave that a running conversation has from --allow or a dialog, use \`envhop deny\`.

  envhop revoke 'ssh:box>docker:*'`;

export async function run(args: string[]): Promise<number> {
  const patterns = patternsFor('revoke', parseFlags('revoke', args, {}).positionals);
  const saved = readGrants().map((grant) => grant.pattern);
  const unknown = patterns.find((pattern) => !saved.includes(pattern));
  if (unknown) throw new EnvhopError(`Nothing is saved for ${unknown}, so nothing changed. See \`envhop grants\`.`);
  await removeGrants(patterns);
  for (const pattern of patterns) console.log(`Removed the rule for ${pattern}.`);
  return 0;
}
