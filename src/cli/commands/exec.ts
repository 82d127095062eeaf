import { enter } from '../../actions/enter.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Machines } from '../../machine/machines.ts';
import { runAttached } from '../attach.ts';
import { type Command, repeatable, wholeNumber } from '../command.ts';
import { LINK_FAILED, reportLinkFailure, withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { UsageError } from '../usage.ts';
import { declareCwd, resolveCwd } from '../working-folder.ts';

/** Fits in the ten streams that sshd allows one connection by default. */
export const DEFAULT_PARALLEL = 8;
export const MAX_PARALLEL = 256;

interface Options {
  readonly each?: string[];
  readonly parallel?: number;
  readonly cwd?: string;
  readonly argv: string[];
}

export function declare(command: Command): void {
  declareCwd(command)
    .description(
      'Runs a command in a target. Unlike with ssh, each argument arrives as you typed it. ' +
        "The exit code is the command's, or 255 if the target could not be reached or the link broke.",
    )
    .argument('[target...]')
    .option(
      '--each <pattern>',
      'Run it in a target, or in each host or running container that matches a pattern; repeatable. There is no input, ' +
        'each line is labelled, and the exit code is the highest',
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
      "envhop exec --each 'ssh:web*+docker:app-*' --cwd /srv -- git log -1",
    )
    .runs(exec);
}

function exec(ids: string[], options: Options): Promise<number> {
  const { each, parallel } = options;
  if (!each && (ids.length !== 1 || parallel !== undefined)) {
    throw new UsageError('Name one target, or give --each: envhop exec TARGET -- COMMAND [ARG...]');
  }
  refuseUnquotedTarget();
  const work = (machines: Machines) =>
    each ? runOnSeveral(machines, [...each, ...ids], options) : runOnOne(machines, ids[0] ?? '', options);
  return withMachines(work, { oneStream: true }).catch(reportLinkFailure);
}

async function runOnOne(machines: Machines, id: string, { argv, cwd }: Options): Promise<number> {
  const machine = await enter(machines, resolveTarget(id));
  return runAttached(machine, argv, { cwd: await resolveCwd(machine, cwd), ownsConnection: true });
}

async function runOnSeveral(machines: Machines, words: readonly string[], options: Options): Promise<number> {
  const { argv, cwd, parallel: limit = DEFAULT_PARALLEL } = options;
  const [{ matchingTargets }, { runOnEach, warnAbout }] = await Promise.all([
    import('../matching-targets.ts'),
    import('../each.ts'),
  ]);
  const found = await Promise.all(words.map((word) => matchingTargets(machines, word)));
  // All machines are made first, so that those behind one host share its login, or its refusal.
  const all = await Promise.all(found.flatMap(({ targets }) => targets).map((target) => enter(machines, target)));
  const problems = found.flatMap((matches) => matches.problems);
  for (const { target, message } of problems) warnAbout(target, message);
  const highest = await runOnEach([...new Set(all)], argv, { limit, cwd });
  return problems.length > 0 ? LINK_FAILED : highest;
}
