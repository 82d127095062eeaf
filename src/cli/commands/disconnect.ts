import { resolveTarget } from '../../hops/names.ts';
import { disconnect } from '../../machine/connections.ts';
import type { Command } from '../command.ts';
import { warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

export function declare(command: Command): void {
  command
    .description(
      'Closes the ssh connections that keep_connection has kept open: all of them, or the one that leads to a target. ' +
        "An envhop that is using one loses its link, and logs in again. Your own ControlMaster's are never closed.",
    )
    .argument('[target]')
    .examples('envhop disconnect', 'envhop disconnect ssh:box')
    .runs(closeConnections);
}

async function closeConnections(id: string | undefined): Promise<number> {
  refuseUnquotedTarget();
  const target = id === undefined ? undefined : resolveTarget(id);
  const { closed, problems } = await disconnect(target);
  for (const host of closed) console.log(`Closed the connection to ${host}.`);
  if (closed.length === 0) console.log(`No connection${target ? ` to ${target.id}` : ''} was kept open.`);
  for (const { message } of problems) warn(message);
  return problems.length > 0 ? 1 : 0;
}
