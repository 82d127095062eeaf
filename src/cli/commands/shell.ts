import { isatty } from 'node:tty';
import { resolveTarget } from '../../hops/names.ts';
import { userShell } from '../../machine/user-shell.ts';
import { runAttached, runOnTerminal } from '../attach.ts';
import type { Command } from '../command.ts';
import { enter } from '../enter.ts';
import { reportLinkFailure, withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

export function declare(command: Command): void {
  command
    .description(
      "Opens a terminal in a target, with the account's shell or the command. Keys and resizing pass through every " +
        "hop. The exit code is the shell's, or 255 if the target could not be reached.",
    )
    .argument('<target>')
    .commandAfterDashes('optional')
    .examples('envhop shell ssh:box+docker:app', 'envhop shell docker:app -- top')
    .runs(shell);
}

function shell(id: string, { argv }: { argv: string[] }): Promise<number> {
  refuseUnquotedTarget();
  return withMachines(async (machines) => {
    const machine = await enter(machines, resolveTarget(id));
    const chosen = argv.length > 0 ? argv : userShell(machine.target);
    return isatty(0) && isatty(1) ? runOnTerminal(machine, chosen) : runAttached(machine, chosen);
  }).catch(reportLinkFailure);
}
