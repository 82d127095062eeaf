import { resolveTarget } from '../../hops/names.ts';
import type { Machines } from '../../machine/machines.ts';
import { runAttached } from '../attach.ts';
import { type Command, repeatable, wholeNumber } from '../command.ts';
import { enter } from '../enter.ts';
import { reportLinkFailure, withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { UsageError } from '../usage.ts';

/** Fits in the ten streams that sshd allows one connection by default. */
const DEFAULT_PARALLEL = 8;
const MAX_PARALLEL = 256;

interface Options {
  readonly each?: string[];
  readonly parallel?: number;
  readonly argv: string[];
}

export function declare(command: Command): void {
  command
    .description(
      'Runs a command in a target. Unlike with ssh, each argument arrives as you typed it. ' +
        "The exit code is the command's, or 255 if the target could not be reached or the link broke.",
    )
    .argument('[target...]')
    .option(
      '--each <pattern>',
      'Run it in several, with no input and each line labelled; repeatable. The exit code is the highest of them',
      repeatable,
    )
    .option(
      '--parallel <count>',
      `How many of those run at once (default: ${DEFAULT_PARALLEL})`,
      wholeNumber(1, MAX_PARALLEL),
    )
    .commandAfterDashes('required')
    .usage('[options] <target> -- <command...>\n       envhop exec [options] --each <pattern...> -- <command...>')
    .examples(
      'envhop exec ssh:box -- uname -a',
      "envhop exec ssh:box+docker:app -- sh -c 'cd /srv && make'",
      'tar -c data | envhop exec docker:app -- tar -x -C /srv',
      'envhop exec --each ssh:web1 --each ssh:web2 -- df -h /',
    )
    .runs(exec);
}

function exec(ids: string[], { each, parallel, argv }: Options): Promise<number> {
  if (!each && (ids.length !== 1 || parallel !== undefined)) {
    throw new UsageError('Name one target, or give --each: envhop exec TARGET -- COMMAND [ARG...]');
  }
  refuseUnquotedTarget();
  const work = (machines: Machines) =>
    each
      ? runOnSeveral(machines, [...each, ...ids], argv, parallel ?? DEFAULT_PARALLEL)
      : runOnOne(machines, ids[0] ?? '', argv);
  return withMachines(work, { oneStream: true }).catch(reportLinkFailure);
}

async function runOnOne(machines: Machines, id: string, argv: readonly string[]): Promise<number> {
  const machine = await enter(machines, resolveTarget(id));
  return runAttached(machine, argv, { ownsConnection: true });
}

async function runOnSeveral(machines: Machines, ids: readonly string[], argv: readonly string[], limit: number) {
  // All links are made first, so that those behind one host share its login, or its refusal.
  const all = await Promise.all(ids.map(resolveTarget).map((target) => enter(machines, target)));
  const { runOnEach } = await import('../each.ts');
  return runOnEach([...new Set(all)], argv, limit);
}
