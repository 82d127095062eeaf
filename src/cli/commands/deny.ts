import { saveGrants } from '../../policy/grants.ts';
import { patternsFor } from '../patterns.ts';
import { parseFlags } from '../usage.ts';

export const HELP = `Usage: envhop deny PATTERN...

Keeps agents out of the targets that match, whatever else allows them, also in running conversations.
Patterns match hop by hop, so a host and its containers are denied separately.

  envhop deny ssh:prod 'ssh:*@prod' 'ssh:prod>docker:*'`;

export async function run(args: string[]): Promise<number> {
  const patterns = patternsFor('deny', parseFlags('deny', args, {}).positionals);
  await saveGrants(patterns, 'deny');
  for (const pattern of patterns) console.log(`Agents may not enter ${pattern}.`);
  return 0;
}
