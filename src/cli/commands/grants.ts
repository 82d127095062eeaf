import { plainLine } from '../../base/text.ts';
import { type Grant, readGrants } from '../../policy/grants.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop grants [--json]

Lists the saved rules: allow, unconfined (which allows too) and deny (which wins).

  --json   Print an array of {pattern, effect, pins}`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('grants', args, { json: { type: 'boolean' } });
  if (positionals.length > 0)
    throw new UsageError('`envhop grants` takes no arguments. To add one, use `envhop allow`.');
  const grants = readGrants();
  if (values.json) console.log(JSON.stringify(grants, null, 2));
  else if (grants.length === 0) console.log('No grants are saved. Add one with `envhop allow ssh:box`.');
  else console.log(grants.flatMap(describe).join('\n'));
  return 0;
}

const describe = ({ effect, pattern, pins = {} }: Grant): string[] => [
  effect.padEnd(12) + pattern,
  ...Object.entries(pins).map(([name, meaning]) => `${' '.repeat(14)}while ${plainLine(`${name} is ${meaning}`, 600)}`),
];
