import { enter } from '../../actions/enter.ts';
import { EnvhopError } from '../../base/error.ts';
import { sshHosts } from '../../config/ssh-hosts.ts';
import { resolveTarget, shortNames } from '../../hops/names.ts';
import { childOf, isLocal, LOCAL, parentOf, type Target } from '../../hops/target.ts';
import { HopError } from '../../machine/machine.ts';
import type { Machines } from '../../machine/machines.ts';
import { colors } from '../colors.ts';
import type { Command } from '../command.ts';
import { withMachines } from '../linking.ts';
import { printJson, warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { TargetTree } from '../target-tree.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      'Draws a tree of your SSH hosts, your short names, and the containers, pods and allocations that can be entered. ' +
        'It connects to a host only if you name it, or give --all.',
    )
    .argument('[target]')
    .option('--all', 'Look inside every host of your ssh config that lets you in without a question')
    .option('--json', 'Print an array of {id, parent, names, note, problems}')
    .examples('envhop targets', 'envhop targets ssh:box      what runs on box')
    .runs(list);
}

async function list(id: string | undefined, options: { all?: true; json?: true }): Promise<number> {
  if (options.all && id !== undefined) throw new UsageError('Name one target, or give --all.');
  refuseUnquotedTarget();
  const root = id === undefined ? LOCAL : resolveTarget(id);
  const hosts = isLocal(root) ? sshHosts().flatMap((host) => childOf(LOCAL, `ssh:${host}`) ?? []) : [];
  const tree = new TargetTree(root);
  for (const host of hosts) tree.add(host);
  for (const [name, target] of shortNames(warn)) if (isWithin(target, root)) tree.add(target).names.push(name);

  await withMachines(
    (machines) => {
      const inHost = (host: Target) => lookInside(machines, host, tree).catch((error) => note(error, host, tree));
      return Promise.all([lookInside(machines, root, tree), ...(options.all ? hosts.map(inHost) : [])]);
    },
    options.all ? { mayPrompt: false } : {},
  );

  if (options.json) printJson(tree.rows());
  else console.log(tree.draw());
  if (hosts.length > 0 && !options.all && !options.json && process.stdout.isTTY) {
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
