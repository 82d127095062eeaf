import { visibleLine } from '../../base/visible.ts';
import { findRuns } from '../../threads/control-client.ts';
import type { ThreadStatus } from '../../threads/control-protocol.ts';
import { colors } from '../colors.ts';
import type { Command } from '../command.ts';
import { printJson, warn } from '../print.ts';

export function declare(command: Command): void {
  command
    .description(
      'Draws each running envhop, with its threads and subagents, their targets and the health of each link.',
    )
    .option('--json', 'Print an array of {pid, client, cwd, threads}')
    .runs(status);
}

const LINK = { up: colors.green('link up'), connecting: colors.yellow('connecting'), lost: colors.red('link lost') };

async function status({ json }: { json?: true }): Promise<number> {
  const runs = (await findRuns(warn)).map(({ socket: _, ...run }) => run);
  if (json) printJson(runs);
  else if (runs.length === 0) console.log('No envhop is running an agent.');
  else {
    for (const { pid, client, cwd, threads } of runs) {
      console.log(`${colors.bold(`envhop ${client}`)}  ${visibleLine(cwd)}  ${colors.dim(`process ${pid}`)}`);
      for (const line of branches(threads, undefined)) console.log(line);
    }
  }
  return 0;
}

function branches(threads: readonly ThreadStatus[], parent: string | undefined): string[] {
  const children = threads.filter((thread) => thread.parent === parent);
  return children.flatMap((thread, index) => {
    const [fork, rail] = index === children.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const problem = thread.problem ? [colors.red(visibleLine(thread.problem, 300))] : [];
    return [fork + describe(thread), ...[...problem, ...branches(threads, thread.id)].map((line) => rail + line)];
  });
}

function describe({ id, parent, name, target, cwd, runtime, link, unconfined, working }: ThreadStatus): string {
  const notes = [
    target !== 'local' && LINK[link],
    runtime && `${runtime} runtime`,
    unconfined && colors.yellow('unconfined'),
    working && 'working',
  ];
  const title = visibleLine(name ?? (parent ? 'subagent' : 'main'), 300);
  const place = `${colors.bold(visibleLine(target))} ${visibleLine(cwd)}`;
  return [title, place, notes.filter(Boolean).join(', '), colors.dim(visibleLine(id))].filter(Boolean).join('  ');
}
