import { denies, readGrants, saveGrants } from '../../policy/grants.ts';
import type { Command } from '../command.ts';
import { patternsFor } from '../patterns.ts';
import { pinNow } from '../pin-now.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description('Lets agents enter the targets that match. Patterns match hop by hop, and * never crosses @, : or >.')
    .argument('<pattern...>')
    .option('--unconfined', "Also accept that Codex's sandbox may be unable to run there, as in most containers")
    .option('--create', 'Instead, let them create leases in those targets, and enter the leases')
    .examples(
      'envhop allow ssh:box                          the host, and none of its containers',
      "envhop allow --unconfined 'ssh:box>docker:*'  its containers, and not the host",
      "envhop allow --create 'ssh:gpu*'              new containers on those hosts",
    )
    .runs(allow);
}

async function allow(words: string[], { unconfined, create }: { unconfined?: true; create?: true }): Promise<number> {
  if (create && unconfined)
    throw new UsageError('Leave out --unconfined: --create covers unconfined work in a container with no mounts.');
  const patterns = patternsFor('allow', words);
  await saveGrants(patterns, create ? 'create' : unconfined ? 'unconfined' : 'allow');
  await Promise.all(patterns.map(pinNow));
  for (const pattern of patterns) {
    const denial = readGrants().find((grant) => denies(grant, pattern))?.pattern;
    if (denial) console.log(`Saved, but the denial of ${denial} wins until you run \`envhop revoke '${denial}'\`.`);
    else if (create) console.log(`Agents may create leases in ${pattern}, and enter them.`);
    else console.log(`Agents may enter ${pattern}${unconfined ? ', unconfined' : ''}.`);
  }
  return 0;
}
