import { resolveTarget } from '../../hops/names.ts';
import type { Command } from '../command.ts';
import { type Check, describe } from '../doctor/check.ts';
import { checkHops } from '../doctor/hops.ts';
import { checkMachine } from '../doctor/machine.ts';
import { requireGrant } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { printJson } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

export function declare(command: Command): void {
  command
    .description(
      'Checks this machine and says which Codex is used. Then it checks the target hop by hop: what works, how fast, ' +
        'and what to fix. The exit code is 1 if a check failed.',
    )
    .argument('[target]')
    .option('--json', 'Print an array of {subject, state, detail, advice, connectMs, roundTripMs}')
    .examples('envhop doctor', 'envhop doctor ssh:box+docker:app')
    .runs(doctor);
}

async function doctor(id: string | undefined, options: { json?: true }): Promise<number> {
  refuseUnquotedTarget();
  const target = id === undefined ? undefined : resolveTarget(id);
  if (target) await requireGrant(target);

  const checks: Check[] = [];
  const failed = () => checks.some(({ state }) => state === 'fail');
  async function show(found: AsyncIterable<Check>): Promise<void> {
    for await (const check of found) {
      checks.push(check);
      if (!options.json) console.log(describe(check));
    }
  }
  await show(checkMachine());
  if (target && !failed()) await withMachines((machines) => show(checkHops(machines, target)));
  if (options.json) printJson(checks);
  return failed() ? 1 : 0;
}
