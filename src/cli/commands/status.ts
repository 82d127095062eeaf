import { plainLine } from '../../base/text.ts';
import { findRuns } from '../../threads/control-client.ts';
import type { ThreadStatus } from '../../threads/control-protocol.ts';
import { colors } from '../colors.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop status [--json]

Draws each running envhop, with its threads and subagents, their targets and the health of each link.

  --json   Print an array of {pid, client, cwd, threads}`;

const LINK = { up: colors.green('link up'), connecting: colors.yellow('connecting'), lost: colors.red('link lost') };

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('status', args, { json: { type: 'boolean' } });
  if (positionals.length > 0) throw new UsageError('`envhop status` takes no arguments.');
  const runs = (await findRuns((message) => console.error(`envhop: ${message}`))).map(({ socket: _, ...run }) => run);
  if (values.json) console.log(JSON.stringify(runs, null, 2));
  else if (runs.length === 0) console.log('No envhop is running an agent.');
  else {
    for (const { pid, client, cwd, threads } of runs) {
      console.log(`${colors.bold(`envhop ${client}`)}  ${plainLine(cwd)}  ${colors.dim(`process ${pid}`)}`);
      for (const line of branches(threads, undefined)) console.log(line);
    }
  }
  return 0;
}

function branches(threads: readonly ThreadStatus[], parent: string | undefined): string[] {
  const children = threads.filter((thread) => thread.parent === parent);
  return children.flatMap((thread, index) => {
    const [fork, rail] = index === children.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const problem = thread.problem ? [colors.red(plainLine(thread.problem))] : [];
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
  const title = plainLine(name ?? (parent ? 'subagent' : 'main'));
  const place = `${colors.bold(target)} ${plainLine(cwd)}`;
  return [title, place, notes.filter(Boolean).join(', '), colors.dim(plainLine(id))].filter(Boolean).join('  ');
}
