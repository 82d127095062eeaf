import { saveGrants } from '../../policy/grants.ts';
import type { Command } from '../command.ts';
import { patternsFor } from '../patterns.ts';

export function declare(command: Command): void {
  command
    .description(
      'Keeps agents out of the targets that match, and from creating leases there, whatever else allows them, also in running conversations. ' +
        'Patterns match hop by hop, so a host and its containers are denied separately.',
    )
    .argument('<pattern...>')
    .examples("envhop deny ssh:prod 'ssh:*@prod' 'ssh:prod>docker:*'")
    .runs(deny);
}

async function deny(words: string[]): Promise<number> {
  const patterns = patternsFor('deny', words);
  await saveGrants(patterns, 'deny');
  for (const pattern of patterns) console.log(`Agents may not enter ${pattern}.`);
  return 0;
}
