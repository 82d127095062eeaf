import { isatty } from 'node:tty';
import { resolveTarget } from '../../hops/names.ts';
import { userShell } from '../../machine/user-shell.ts';
import { runAttached, runOnTerminal } from '../attach.ts';
import { enter } from '../enter.ts';
import { reportLinkFailure, withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, splitAtCommand, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop shell TARGET [-- COMMAND [ARG...]]

Opens a terminal in a target, with the account's shell or the command. Keys and resizing pass through every hop.
The exit code is the shell's, or 255 if the target could not be reached.

  envhop shell ssh:box+docker:app
  envhop shell docker:app -- top`;

export async function run(args: string[]): Promise<number> {
  const [own, command] = splitAtCommand(args);
  const [id, ...extra] = parseFlags('shell', own, {}).positionals;
  if (id === undefined || extra.length > 0)
    throw new UsageError('Write it as: envhop shell TARGET [-- COMMAND [ARG...]]');
  refuseUnquotedTarget();
  return withMachines(async (machines) => {
    const machine = await enter(machines, resolveTarget(id));
    const chosen = command.length > 0 ? command : userShell(machine.target);
    return isatty(0) && isatty(1) ? runOnTerminal(machine, chosen) : runAttached(machine, chosen);
  }).catch(reportLinkFailure);
}
