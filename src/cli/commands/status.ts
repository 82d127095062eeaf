import { visibleLine } from '../../base/visible.ts';
import { describeForward, type ForwardStatus } from '../../forward/status.ts';
import { expiryOf } from '../../leases/check.ts';
import { type Lease, readLeases } from '../../leases/records.ts';
import { findRuns } from '../../threads/control-client.ts';
import type { ThreadStatus } from '../../threads/control-protocol.ts';
import { leaseLine } from '../../threads/leases/listing.ts';
import { colors } from '../colors.ts';
import type { Command } from '../command.ts';
import { printJson, warn } from '../print.ts';
import { type Listed, listWorkspaces, workspaceLines } from '../workspace-list.ts';

export function declare(command: Command): void {
  command
    .description(
      'Draws each running envhop, with its threads and subagents, their targets and the health of each link, its forwards and its leases. ' +
        'Then lists each workspace, with its conflicts and held files.',
    )
    .option('--json', 'Print an array of {pid, client, clientName, cwd, threads, forwards, leases, workspaces}')
    .option('--workspaces', 'Only the workspaces. With --json, an array of {project, target, folder, conflicts, held}')
    .runs(status);
}

const LINK = { up: colors.green('link up'), connecting: colors.yellow('connecting'), lost: colors.red('link lost') };

async function status({ json, workspaces: only }: { json?: true; workspaces?: true }): Promise<number> {
  const workspaces = listWorkspaces(warn);
  if (only) {
    if (json) printJson(workspaces);
    else console.log(workspaceLines(workspaces).join('\n') || 'No project has a copy in a target.');
    return 0;
  }
  const leases = readLeases(warn).filter(({ state }) => state !== 'ended');
  const runs = (await findRuns(warn)).map(({ socket: _, ...run }) => {
    const projects = run.threads.map(({ workspace }) => workspace?.project);
    const isOwn = ({ project }: Listed) => projects.includes(project) || `${run.cwd}/`.startsWith(`${project}/`);
    const held = leases.filter(({ owner }) => run.threads.some(({ id }) => id === owner));
    return { ...run, leases: held, workspaces: workspaces.filter(isOwn) };
  });
  if (json) printJson(runs.map((run) => ({ ...run, leases: run.leases.map(leaseJson) })));
  else {
    if (runs.length === 0) console.log('No envhop is running an agent.');
    for (const { pid, client, clientName, cwd, threads, forwards, leases: held } of runs) {
      const title = `envhop ${client}${clientName ? ` for ${visibleLine(clientName, 80)}` : ''}`;
      console.log(`${colors.bold(title)}  ${visibleLine(cwd)}  ${colors.dim(`process ${pid}`)}`);
      for (const line of [...branches(threads, undefined), ...forwards.flatMap(forwardLines)]) console.log(line);
      for (const lease of held) console.log(`   lease ${leaseLine(lease)}`);
    }
    if (workspaces.length > 0) console.log(['', ...workspaceLines(workspaces)].join('\n'));
  }
  return 0;
}

function leaseJson(lease: Lease) {
  const { id, owner: thread, template, spec, state } = lease;
  return { id, thread, template, image: spec.image, state, expires: expiryOf(lease) };
}

function branches(threads: readonly ThreadStatus[], parent: string | undefined): string[] {
  const children = threads.filter((thread) => thread.parent === parent);
  return children.flatMap((thread, index) => {
    const [fork, rail] = index === children.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const problem = thread.problem ? [colors.red(visibleLine(thread.problem, 300))] : [];
    return [fork + describe(thread), ...[...problem, ...branches(threads, thread.id)].map((line) => rail + line)];
  });
}

function forwardLines(forward: ForwardStatus): string[] {
  const { connections, problem } = forward;
  const count = connections > 0 ? colors.dim(`  ${connections} connection${connections > 1 ? 's' : ''}`) : '';
  const line = `   ${visibleLine(describeForward(forward))}${count}`;
  return problem ? [line, `   ${colors.red(visibleLine(problem, 300))}`] : [line];
}

function describe(thread: ThreadStatus): string {
  const { id, parent, name, target, cwd, runtime, link, unconfined, working, waiting, waitingFor } = thread;
  const notes = [
    thread.leaseEnded ? colors.red('lease ended') : target !== 'local' && LINK[link],
    runtime && `${runtime} runtime`,
    unconfined && colors.yellow('unconfined'),
    waiting ? colors.yellow('waiting for your answer') : working && 'working',
    waitingFor && colors.yellow(visibleLine(waitingFor, 300)),
  ];
  const title = visibleLine(name ?? (parent ? 'subagent' : 'main'), 300);
  const place = `${colors.bold(visibleLine(target))} ${visibleLine(cwd)}`;
  return [title, place, notes.filter(Boolean).join(', '), colors.dim(visibleLine(id))].filter(Boolean).join('  ');
}
