import { visibleLine } from '../../base/visible.ts';
import { resolveTarget } from '../../hops/names.ts';
import { refuseAgent } from '../../policy/agent.ts';
import { chooseThread } from '../../threads/choose-thread.ts';
import { askRuns, askToSwitch } from '../../threads/control-client.ts';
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
    .option('--bring', "Take the conversation's project along, and start in its copy")
    .examples('envhop switch ssh:box+docker:app', 'envhop switch --bring ssh:box', 'envhop switch --thread 7f3a local')
    .runs(move);
}

async function move(id: string, options: { thread?: string; cwd?: string; bring?: true }): Promise<number> {
  refuseAgent('`envhop switch`');
  refuseUnquotedTarget();
  const target = resolveTarget(id);
  const { run, thread } = chooseThread(await askRuns(), { id: options.thread, cwd: process.cwd() });
  const { threads, notes } = await askToSwitch(run, thread.id, target, options);
  const cwd = threads.find((moved) => moved.id === thread.id)?.cwd ?? '';
  console.log(`Thread ${visibleLine(thread.id)} is now in ${target.id}, in ${visibleLine(cwd)}.`);
  for (const note of notes) warn(note);
  return 0;
}
