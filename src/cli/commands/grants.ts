import { quote } from '../../base/quote.ts';
import { visibleLine } from '../../base/visible.ts';
import { type CommandRule, readCommandRules } from '../../policy/command-rules.ts';
import { type Grant, readGrants } from '../../policy/grants.ts';
import type { Command } from '../command.ts';
import { printJson } from '../print.ts';

export function declare(command: Command): void {
  command
    .description(
      'Lists the saved rules: allow, unconfined (which allows too), create and deny (which wins). ' +
        'Then lists the commands that an agent may run in a target without asking.',
    )
    .option('--json', 'Print an array of {pattern, effect, pins}')
    .option('--commands', 'Only the commands. With --json, an array of {agent, target, identity, setup, prefix}')
    .runs(list);
}

function list({ json, commands: only }: { json?: true; commands?: true }): number {
  const none = only ? 'No command rules are saved.' : 'No grants are saved. Add one with `envhop allow ssh:box`.';
  if (json) printJson(only ? readCommandRules() : readGrants());
  else
    console.log(
      [...(only ? [] : readGrants()).flatMap(describe), ...readCommandRules().map(describeRule)].join('\n') || none,
    );
  return 0;
}

const describeRule = ({ agent, target, setup, prefix }: CommandRule): string =>
  'command'.padEnd(12) +
  visibleLine(`${target}  ${quote(...prefix)} …  (${agent}${setup ? `, with the setup ${setup}` : ''})`);

const describe = ({ effect, pattern, pins = {} }: Grant): string[] => [
  effect.padEnd(12) + visibleLine(pattern),
  ...Object.entries(pins).map(
    ([name, meaning]) => `${' '.repeat(14)}while ${visibleLine(`${name} is ${meaning}`, 600)}`,
  ),
];
