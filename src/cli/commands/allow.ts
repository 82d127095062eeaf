import { saveGrants } from '../../policy/grants.ts';
import { parsePattern } from '../../target/pattern.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop allow [--unconfined] PATTERN...

Lets agents enter the targets that match. Patterns match hop by hop, and * never crosses @, : or >.

  --unconfined   Also accept that Codex's sandbox may be unable to run there, as in most containers

  envhop allow ssh:box                          the host, and none of its containers
  envhop allow --unconfined 'ssh:box>docker:*'  its containers, and not the host`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('allow', args, { unconfined: { type: 'boolean' } });
  if (positionals.length === 0) throw new UsageError('Name a target or a pattern: envhop allow ssh:box');
  refuseUnquotedTarget();
  const patterns = positionals.map(parsePattern);
  await saveGrants(patterns, values.unconfined ? 'unconfined' : 'allow');
  for (const pattern of patterns) console.log(`Agents may enter ${pattern}${values.unconfined ? ', unconfined' : ''}.`);
  return 0;
}
