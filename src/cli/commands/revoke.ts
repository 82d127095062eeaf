import { EnvhopError } from '../../base/error.ts';
import { readCommandRules, removeCommandRules } from '../../policy/command-rules.ts';
import { readGrants, removeGrants } from '../../policy/grants.ts';
import type { Command } from '../command.ts';
import { patternsFor } from '../patterns.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      'Removes what `envhop allow` or `envhop deny` saved for exactly these patterns, and the command rules of ' +
        'those targets, also for running conversations. ' +
        'To end a permission that a running conversation has from --allow or a dialog, use `envhop deny`.',
    )
    .argument('<pattern...>')
    .option('--commands', 'Remove only the command rules')
    .option('--create', 'Remove only the permission to create leases')
    .examples("envhop revoke 'ssh:box>docker:*'")
    .runs(revoke);
}

async function revoke(words: string[], { commands, create }: { commands?: true; create?: true }): Promise<number> {
  if (commands && create) throw new UsageError('Give --commands or --create, not both.');
  const patterns = patternsFor('revoke', words);
  const grants = commands ? [] : readGrants().filter(({ effect }) => !create || effect === 'create');
  const rules = create ? [] : readCommandRules();
  const granted = patterns.filter((pattern) => grants.some((grant) => grant.pattern === pattern));
  const withRules = patterns.filter((pattern) => rules.some(({ target }) => target === pattern));
  const saved = [...granted, ...withRules];
  const unknown = patterns.find((pattern) => !saved.includes(pattern));
  if (unknown)
    throw new EnvhopError('not-found', `Nothing is saved for ${unknown}, so nothing changed. See \`envhop grants\`.`);
  if (granted.length > 0) await removeGrants(granted, create && 'create');
  if (withRules.length > 0) await removeCommandRules(withRules);
  for (const pattern of granted)
    console.log(`Removed the ${create ? 'permission to create in' : 'rule for'} ${pattern}.`);
  for (const id of withRules) console.log(`Removed the command rules for ${id}.`);
  return 0;
}
