import { resolveTarget } from '../../hops/names.ts';
import { requireGrant } from '../../policy/agent.ts';
import { type Check, describe } from '../doctor/check.ts';
import { checkHops } from '../doctor/hops.ts';
import { checkMachine } from '../doctor/machine.ts';
import { withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop doctor [--json] [TARGET]

Checks this machine and says which Codex is used. Then it checks the target hop by hop: what works, how fast, and what to fix.
The exit code is 1 if a check failed.

  --json   Print an array of {subject, state, detail, advice, connectMs, roundTripMs}

  envhop doctor
  envhop doctor ssh:box+docker:app`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('doctor', args, { json: { type: 'boolean' } });
  if (positionals.length > 1) throw new UsageError('Name one target at most: envhop doctor ssh:box');
  refuseUnquotedTarget();
  const [target] = positionals.map(resolveTarget);
  if (target) await requireGrant(target);

  const checks: Check[] = [];
  const failed = () => checks.some(({ state }) => state === 'fail');
  async function show(found: AsyncIterable<Check>): Promise<void> {
    for await (const check of found) {
      checks.push(check);
      if (!values.json) console.log(describe(check));
    }
  }
  await show(checkMachine());
  if (target && !failed()) await withMachines((machines) => show(checkHops(machines, target)));
  if (values.json) console.log(JSON.stringify(checks, null, 2));
  return failed() ? 1 : 0;
}
