import { EnvhopError } from '../../base/error.ts';
import { sshHosts } from '../../config/ssh-hosts.ts';
import { resolveTarget, shortNames } from '../../hops/names.ts';
import { childOf, isLocal, LOCAL, parentOf, type Target } from '../../hops/target.ts';
import { HopError } from '../../machine/machine.ts';
import type { Machines } from '../../machine/machines.ts';
import { colors } from '../colors.ts';
import { enter } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { TargetTree } from '../target-tree.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop targets [--all] [--json] [TARGET]

Draws a tree of your SSH hosts, your short names, and the containers, pods and allocations that can be entered.
It connects to a host only if you name it, or give --all.

  --all    Look inside every host of your ssh config that lets you in without a question
  --json   Print an array of {id, parent, names, note, problems}

  envhop targets
  envhop targets ssh:box      what runs on box`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('targets', args, { all: { type: 'boolean' }, json: { type: 'boolean' } });
  if (positionals.length > (values.all ? 0 : 1)) throw new UsageError('Name one target, or give --all.');
  refuseUnquotedTarget();
  const root = resolveTarget(positionals[0] ?? LOCAL.id);
  const hosts = isLocal(root) ? sshHosts().flatMap((host) => childOf(LOCAL, `ssh:${host}`) ?? []) : [];
  const tree = new TargetTree(root);
  for (const host of hosts) tree.add(host);
  for (const [name, target] of shortNames()) if (isWithin(target, root)) tree.add(target).names.push(name);

  await withMachines(
    (machines) => {
      const inHost = (host: Target) => lookInside(machines, host, tree).catch((error) => note(error, host, tree));
      return Promise.all([lookInside(machines, root, tree), ...(values.all ? hosts.map(inHost) : [])]);
    },
    values.all ? { mayPrompt: false } : {},
  );

  console.log(values.json ? JSON.stringify(tree.rows(), null, 2) : tree.draw());
  if (hosts.length > 0 && !values.all && !values.json && process.stdout.isTTY) {
    console.log(colors.dim('\nTo see what runs on a host, name it or add --all.'));
  }
  return 0;
}

const isWithin = (target: Target, root: Target): boolean =>
  target.id === root.id || (!isLocal(target) && isWithin(parentOf(target), root));

async function lookInside(machines: Machines, target: Target, tree: TargetTree): Promise<void> {
  const machine = isLocal(target) ? machines.to(target) : await enter(machines, target);
  for (const { kind, found, problem } of await machine.listCandidates()) {
    for (const candidate of found) tree.add(candidate.target).note = candidate.note;
    if (problem) tree.add(target).problems.push(`${kind}: ${problem}`);
  }
}

function note(error: unknown, host: Target, tree: TargetTree): void {
  if (!(error instanceof EnvhopError)) throw error;
  tree.add(host).problems.push(error instanceof HopError ? error.explanation.cause : error.message);
}
