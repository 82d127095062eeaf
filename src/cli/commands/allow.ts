import { denies, readGrants, saveGrants } from '../../policy/grants.ts';
import type { Command } from '../command.ts';
import { patternsFor } from '../patterns.ts';
import { pinNow } from '../pin-now.ts';

export function declare(command: Command): void {
  command
    .description('Lets agents enter the targets that match. Patterns match hop by hop, and * never crosses @, : or >.')
    .argument('<pattern...>')
    .option('--unconfined', "Also accept that Codex's sandbox may be unable to run there, as in most containers")
    .examples(
      'envhop allow ssh:box                          the host, and none of its containers',
      "envhop allow --unconfined 'ssh:box>docker:*'  its containers, and not the host",
    )
    .runs(allow);
}

async function allow(words: string[], { unconfined }: { unconfined?: true }): Promise<number> {
  const patterns = patternsFor('allow', words);
  await saveGrants(patterns, unconfined ? 'unconfined' : 'allow');
  await Promise.all(patterns.map(pinNow));
  for (const pattern of patterns) {
    const denial = readGrants().find((grant) => denies(grant, pattern))?.pattern;
    if (denial) console.log(`Saved, but the denial of ${denial} wins until you run \`envhop revoke '${denial}'\`.`);
    else console.log(`Agents may enter ${pattern}${unconfined ? ', unconfined' : ''}.`);
  }
  return 0;
}
