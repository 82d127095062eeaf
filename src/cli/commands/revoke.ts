import { EnvhopError } from '../../base/error.ts';
import { readGrants, removeGrants } from '../../policy/grants.ts';
import type { Command } from '../command.ts';
import { patternsFor } from '../patterns.ts';

export function declare(command: Command): void {
  command
    .description(
      'Removes what `envhop allow` or `envhop deny` saved for exactly these patterns, also for running conversations. ' +
        'To end a permission that a running conversation has from --allow or a dialog, use `envhop deny`.',
    )
    .argument('<pattern...>')
    .examples("envhop revoke 'ssh:box>docker:*'")
    .runs(revoke);
}

async function revoke(words: string[]): Promise<number> {
  const patterns = patternsFor('revoke', words);
  const saved = readGrants().map((grant) => grant.pattern);
  const unknown = patterns.find((pattern) => !saved.includes(pattern));
  if (unknown)
    throw new EnvhopError('not-found', `Nothing is saved for ${unknown}, so nothing changed. See \`envhop grants\`.`);
  await removeGrants(patterns);
  for (const pattern of patterns) console.log(`Removed the rule for ${pattern}.`);
  return 0;
}
