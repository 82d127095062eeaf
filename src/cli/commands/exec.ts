import { resolveTarget } from '../../hops/names.ts';
import type { Machines } from '../../machine/machines.ts';
import { runAttached } from '../attach.ts';
import { enter } from '../enter.ts';
import { reportLinkFailure, withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, splitAtCommand, UsageError } from '../usage.ts';

/** Fits in the ten streams that sshd allows one connection by default. */
const DEFAULT_PARALLEL = 8;
const MAX_PARALLEL = 256;

export const HELP = `Usage: envhop exec TARGET -- COMMAND [ARG...]
       envhop exec --each TARGET... [--parallel N] -- COMMAND [ARG...]

Runs a command in a target. Unlike with ssh, each argument arrives as you typed it.
The exit code is the command's, or 255 if the target could not be reached or the link broke.

  --each TARGET   Run it in several, with no input and each line labelled; repeatable.
                  The exit code is the highest of them
  --parallel N    How many of those run at once (${DEFAULT_PARALLEL})

  envhop exec ssh:box -- uname -a
  envhop exec ssh:box+docker:app -- sh -c 'cd /srv && make'
  tar -c data | envhop exec docker:app -- tar -x -C /srv
  envhop exec --each ssh:web1 --each ssh:web2 -- df -h /`;

const FLAGS = { each: { type: 'string', multiple: true }, parallel: { type: 'string' } } as const;

export async function run(args: string[]): Promise<number> {
  const [own, argv] = splitAtCommand(args);
  const { values, positionals } = parseFlags('exec', own, FLAGS);
  const [id] = positionals;
  const { each, parallel } = values;
  if (argv.length === 0 || (!each && (positionals.length !== 1 || parallel !== undefined))) {
    throw new UsageError('Write it as: envhop exec TARGET -- COMMAND [ARG...]');
  }
  const limit = Number(parallel ?? DEFAULT_PARALLEL);
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PARALLEL) {
    throw new UsageError(`--parallel takes a whole number from 1 to ${MAX_PARALLEL}.`);
  }
  refuseUnquotedTarget();
  const work = (machines: Machines) =>
    each ? runOnSeveral(machines, [...each, ...positionals], argv, limit) : runOnOne(machines, id ?? '', argv);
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
