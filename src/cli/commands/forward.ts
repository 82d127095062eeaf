import { exitCodeFor } from '../../base/exit-code.ts';
import { plainLine } from '../../base/text.ts';
import { resolveTarget } from '../../hops/names.ts';
import { isPort } from '../../machine/ports.ts';
import { refuseAgent } from '../../policy/agent.ts';
import type { Command } from '../command.ts';
import { type Ports, runForwards } from '../forward/run.ts';
import { withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { untilSignal } from '../signals.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      "Makes ports on a target's loopback reachable on this machine's, and runs until you end it. Write a port as " +
        'PORT, which gets the same number here if that is free, or as LOCAL:PORT.',
    )
    .argument('<target>')
    .argument('<port...>')
    .option('--reverse', 'Listen in the target, on [REMOTE:]PORT, and lead to PORT on this machine')
    .option('--json', 'Print {target, targetPort, localPort, reverse, connections} on one line for each')
    .examples('envhop forward ssh:box+docker:app 5173 8080:6006', 'envhop forward ssh:box --reverse 3128')
    .runs(forward);
}

function forward(id: string, words: string[], { reverse, json }: { reverse?: true; json?: true }): Promise<number> {
  refuseUnquotedTarget();
  const ports = [...new Set(words)].map(parsePorts);
  if (reverse) refuseAgent('envhop forward --reverse');
  const target = resolveTarget(id);
  return untilSignal(async (stop) => {
    await withMachines((machines) => runForwards({ machines, target, ports, reverse, json }, stop));
    return exitCodeFor(stop.reason);
  });
}

function parsePorts(word: string): Ports {
  const [port = 0, named] = /^(\d+:)?\d+$/.test(word) ? word.split(':').map(Number).reverse() : [];
  if (isPort(port) && (named === undefined || isPort(named))) return { port, named };
  throw new UsageError(`"${plainLine(word, 40)}" is no port. Write 5173 or 8080:5173, with numbers from 1 to 65535.`);
}
