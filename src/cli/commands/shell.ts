import { isatty } from 'node:tty';
import { enter } from '../../actions/enter.ts';
import { resolveTarget } from '../../hops/names.ts';
import { userShell } from '../../machine/user-shell.ts';
import { runAttached, runOnTerminal } from '../attach.ts';
import type { Command } from '../command.ts';
import { reportLinkFailure, withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { declareCwd, resolveCwd } from '../working-folder.ts';

export function declare(command: Command): void {
  declareCwd(command)
    .description(
      "Opens a terminal in a target, with the account's shell or the command. Keys and resizing pass through every " +
        "hop. The exit code is the shell's, or 255 if the target could not be reached.",
    )
    .argument('<target>')
    .commandAfterDashes('optional')
    .examples('envhop shell ssh:box+docker:app', 'envhop shell docker:app --cwd /srv -- top')
    .runs(shell);
}

function shell(id: string, options: { argv: string[]; cwd?: string }): Promise<number> {
  refuseUnquotedTarget();
  return withMachines(async (machines) => {
    const machine = await enter(machines, resolveTarget(id));
    const cwd = await resolveCwd(machine, options.cwd);
    const chosen = options.argv.length > 0 ? options.argv : userShell(machine.target, cwd);
    return isatty(0) && isatty(1) ? runOnTerminal(machine, chosen, { cwd }) : runAttached(machine, chosen, { cwd });
  }).catch(reportLinkFailure);
}
