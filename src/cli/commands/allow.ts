import { denies, readGrants, saveGrants } from '../../policy/grants.ts';
import { patternsFor } from '../patterns.ts';
import { pinNow } from '../pin-now.ts';
import { parseFlags } from '../usage.ts';

export const HELP = `Usage: envhop allow [--unconfined] PATTERN...

Lets agents enter the targets that match. Patterns match hop by hop, and * never crosses @, : or >.

  --unconfined   Also accept that Codex's sandbox may be unable to run there, as in most containers

  envhop allow ssh:box                          the host, and none of its containers
  envhop allow --unconfined 'ssh:box>docker:*'  its containers, and not the host`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('allow', args, { unconfined: { type: 'boolean' } });
  const patterns = patternsFor('allow', positionals);
  await saveGrants(patterns, values.unconfined ? 'unconfined' : 'allow');
  await Promise.all(patterns.map(pinNow));
  for (const pattern of patterns) {
    const denial = readGrants().find((grant) => denies(grant, pattern))?.pattern;
    if (denial) console.log(`Saved, but the denial of ${denial} wins until you run \`envhop revoke '${denial}'\`.`);
    else console.log(`Agents may enter ${pattern}${values.unconfined ? ', unconfined' : ''}.`);
  }
  return 0;
}
