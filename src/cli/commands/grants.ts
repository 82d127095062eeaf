import { visibleLine } from '../../base/visible.ts';
import { type Grant, readGrants } from '../../policy/grants.ts';
import type { Command } from '../command.ts';
import { printJson } from '../print.ts';

export function declare(command: Command): void {
  command
    .description('Lists the saved rules: allow, unconfined (which allows too) and deny (which wins).')
    .option('--json', 'Print an array of {pattern, effect, pins}')
    .runs(list);
}

function list({ json }: { json?: true }): number {
  const grants = readGrants();
  if (json) printJson(grants);
  else if (grants.length === 0) console.log('No grants are saved. Add one with `envhop allow ssh:box`.');
  else console.log(grants.flatMap(describe).join('\n'));
  return 0;
}

const describe = ({ effect, pattern, pins = {} }: Grant): string[] => [
  effect.padEnd(12) + visibleLine(pattern),
  ...Object.entries(pins).map(
    ([name, meaning]) => `${' '.repeat(14)}while ${visibleLine(`${name} is ${meaning}`, 600)}`,
  ),
];
