import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { resolveTarget } from '../../hops/names.ts';
import { refuseAgent } from '../../policy/agent.ts';
import { askToSwitch, findRuns, type Run } from '../../threads/control-client.ts';
import type { Command } from '../command.ts';
import { warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

export function declare(command: Command): void {
  command
    .description('Moves a running thread, and tells its model. This needs no grant, though a denial holds.')
    .argument('<target>')
    .option(
      '--thread <id>',
      "The thread's id from `envhop status`, or its start or end. Not needed while only one conversation runs, or " +
        'only one in this folder',
    )
    .option('--cwd <dir>', 'The working folder there')
    .examples('envhop switch ssh:box+docker:app', 'envhop switch --thread 7f3a local')
    .runs(move);
}

async function move(id: string, options: { thread?: string; cwd?: string }): Promise<number> {
  refuseAgent('`envhop switch`');
  refuseUnquotedTarget();
  const target = resolveTarget(id);
  const { run, thread } = choose(await findRuns(warn), options.thread);
  const { threads } = await askToSwitch(run, thread.id, target, options.cwd);
  const cwd = threads.find((moved) => moved.id === thread.id)?.cwd ?? '';
  console.log(`Thread ${visibleLine(thread.id)} is now in ${target.id}, in ${visibleLine(cwd)}.`);
  return 0;
}

function choose(runs: readonly Run[], wanted: string | undefined) {
  const all = runs.flatMap((run) => run.threads.map((thread) => ({ run, thread })));
  const fitting = all.filter(({ thread: { id, parent } }) =>
    wanted ? id.startsWith(wanted) || id.endsWith(wanted) : !parent,
  );
  const best = fitting.filter(({ run, thread }) => (wanted ? thread.id === wanted : run.cwd === process.cwd()));
  const [only, second] = best.length > 0 ? best : fitting;
  if (only && !second) return only;
  const ids = fitting.map(({ thread }) => visibleLine(thread.id)).join(', ');
  if (only) throw new EnvhopError(`Several threads could be meant (${ids}). Name one with --thread.`);
  const missing = wanted ? `No running thread has the id ${visibleLine(wanted)}` : 'No conversation is running';
  throw new EnvhopError(`${missing}. See \`envhop status\`.`);
}
