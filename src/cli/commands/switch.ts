import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { resolveTarget } from '../../hops/names.ts';
import { refuseAgent } from '../../policy/agent.ts';
import { askToSwitch, findRuns, type Run } from '../../threads/control-client.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop switch [--thread ID] [--cwd DIR] TARGET

Moves a running thread, and tells its model. This needs no grant, though a denial holds.

  --thread ID   The thread's id from \`envhop status\`, or its start or end. Not needed while only one
                conversation runs, or only one in this folder
  --cwd DIR     The working folder there

  envhop switch ssh:box+docker:app
  envhop switch --thread 7f3a local`;

export async function run(args: string[]): Promise<number> {
  refuseAgent('`envhop switch`');
  const { values, positionals } = parseFlags('switch', args, { thread: { type: 'string' }, cwd: { type: 'string' } });
  const [id, extra] = positionals;
  if (id === undefined || extra !== undefined) throw new UsageError('Name one target: envhop switch ssh:box');
  refuseUnquotedTarget();
  const target = resolveTarget(id);
  const { run, thread } = choose(await findRuns((message) => console.error(`envhop: ${message}`)), values.thread);
  const { threads } = await askToSwitch(run, thread.id, target, values.cwd);
  const cwd = threads.find((moved) => moved.id === thread.id)?.cwd ?? '';
  console.log(`Thread ${plainLine(thread.id)} is now in ${target.id}, in ${plainLine(cwd)}.`);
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
  const ids = fitting.map(({ thread }) => plainLine(thread.id)).join(', ');
  if (only) throw new EnvhopError(`Several threads could be meant (${ids}). Name one with --thread.`);
  const missing = wanted ? `No running thread has the id ${plainLine(wanted)}` : 'No conversation is running';
  throw new EnvhopError(`${missing}. See \`envhop status\`.`);
}
