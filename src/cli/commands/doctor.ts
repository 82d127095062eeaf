import { requireGrant } from '../../actions/enter.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Command } from '../command.ts';
import { type Check, describe } from '../doctor/check.ts';
import { checkHops } from '../doctor/hops.ts';
import { checkThisMachine } from '../doctor/this-machine.ts';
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
    .option('--fetch', 'Fetch the Codex that envhop was tested with, if it is not here yet')
    .option('--json', 'Print an array of {subject, state, detail, advice, connectMs, roundTripMs}')
    .examples('envhop doctor', 'envhop doctor --fetch', 'envhop doctor ssh:box+docker:app')
    .runs(doctor);
}

async function doctor(id: string | undefined, options: { fetch?: true; json?: true }): Promise<number> {
  refuseUnquotedTarget();
  const target = id === undefined ? undefined : resolveTarget(id);
  if (target) await requireGrant(target);

  const checks: Check[] = [];
  async function show(found: AsyncIterable<Check>): Promise<void> {
    for await (const check of found) {
      checks.push(check);
      if (!options.json) console.log(describe(check));
    }
  }
  await show(checkThisMachine(options));
  const failed = checks.filter(({ state }) => state === 'fail');
  // Connecting needs the settings, and nothing else of the above.
  if (target && !failed.some(({ subject }) => subject === 'settings'))
    await withMachines((machines) => show(checkHops(machines, target)));
  if (options.json) printJson(checks);
  return checks.some(({ state }) => state === 'fail') ? 1 : 0;
}
