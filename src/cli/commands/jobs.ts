import { enter } from '../../actions/enter.ts';
import { EnvhopError } from '../../base/error.ts';
import { quote } from '../../base/quote.ts';
import { visibleLine } from '../../base/visible.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Job, ListedJob } from '../../machine/jobs.ts';
import type { Machines } from '../../machine/machines.ts';
import { forgetSpool, registeredSpools } from '../../machine/spool-register.ts';
import { printColumns } from '../columns.ts';
import { type Command, wholeNumber } from '../command.ts';
import { findJobs, requireJobs, targetOfJob } from '../jobs/find.ts';
import { tail } from '../jobs/tail.ts';
import { withMachines } from '../linking.ts';
import { printJson, warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

const ON = ['--on <target>', 'Where the job is, if another machine started it'] as const;

interface On {
  readonly on?: string;
}

export function declare(command: Command): void {
  command
    .description("Every command of an agent's is a job, which outlives a lost link and a killed envhop.")
    .usage('[target] [--all] [--json]\n       envhop jobs <command>')
    .examples(
      'envhop jobs run ssh:gpu+docker:train --cwd /app -- python train.py',
      'envhop jobs tail 3fa1c09b --follow',
    )
    .hook('preAction', refuseUnquotedTarget);
  command
    .subcommand('list', 'List the commands that still run in targets; the default', { isDefault: true })
    .alias('ls')
    .argument('[target]')
    .option('--all', 'Also list jobs that have ended, and whose output is still there')
    .option('--json', 'Print an array of {id, target, command, state, exit, detached, started}')
    .runs(connected(list));
  command
    .subcommand('tail', "Print a job's last output")
    .argument('<job>')
    .option('-f, --follow', 'Go on until the job ends, and exit as it does')
    .option('--bytes <count>', 'How much to print', wholeNumber(0), 8192)
    .option(...ON)
    .runs(connected(print));
  command
    .subcommand('end', 'End jobs, with all that they started')
    .argument('<job...>')
    .option(...ON)
    .runs(connected(end));
  command
    .subcommand('detach', 'Let jobs go on when their conversation ends')
    .argument('<job...>')
    .option(...ON)
    .runs(connected(detach));
  command
    .subcommand('run', 'Start a detached job, and print its id')
    .argument('<target>')
    .option('--cwd <dir>', 'The working folder there', '.')
    .commandAfterDashes('required')
    .runs(connected(start));
  command.subcommand('forget', 'Stop looking in a target that is gone').argument('<target>').runs(forget);
}

const connected =
  <Values extends unknown[]>(action: (machines: Machines, ...values: Values) => Promise<number>) =>
  (...values: Values) =>
    withMachines((machines) => action(machines, ...values));

const targetIf = (text: string | undefined) => (text === undefined ? undefined : resolveTarget(text));

async function list(machines: Machines, id: string | undefined, options: { all?: true; json?: true }): Promise<number> {
  const { jobs, problems } = await findJobs(machines, targetIf(id));
  const rows = jobs.filter((job) => options.all || job.running || job.detached).map(describe);
  const cells = rows.map(({ id, target, state, exit, detached, started, command }) => [
    ...[id, target, `${exit === null ? state : `exit ${exit}`}${detached ? ', detached' : ''}`],
    ...[started?.replace('.000', '') ?? '', command],
  ]);
  if (options.json) printJson(rows);
  else if (rows.length > 0) printColumns([['ID', 'TARGET', 'STATE', 'STARTED', 'COMMAND'], ...cells]);
  else if (problems.length === 0) console.log('No job is running.');
  for (const problem of problems) warn(problem);
  return problems.length > 0 ? 1 : 0;
}

function describe(job: ListedJob) {
  const { id, command, running, exit = null, detached } = job;
  const state = running ? 'running' : exit === null ? 'killed' : 'exited';
  return {
    id,
    target: targetOfJob(job).id,
    command,
    state,
    exit,
    detached,
    started: job.started?.toISOString() ?? null,
  };
}

async function print(machines: Machines, id: string, options: On & { bytes: number; follow?: true }): Promise<number> {
  const [job] = await requireJobs(machines, [id], targetIf(options.on));
  return job ? tail(machines, job, options.bytes, options.follow ?? false) : 1;
}

function end(machines: Machines, ids: string[], options: On): Promise<number> {
  return eachNamed(machines, ids, options, async (job) => {
    await onEachPart(machines, job, (part) => part.end());
    return job.running ? 'Ended' : 'Had ended:';
  });
}

function detach(machines: Machines, ids: string[], options: On): Promise<number> {
  return eachNamed(machines, ids, options, async (job) => {
    if (job.isServer)
      throw new EnvhopError('unsupported', "Codex's own runtime ends with its conversation. Use `envhop jobs run`.");
    await onEachPart(machines, job, (part) => part.detach());
    return 'Detached';
  });
}

async function eachNamed(machines: Machines, ids: string[], { on }: On, act: (job: ListedJob) => Promise<string>) {
  for (const job of await requireJobs(machines, ids, targetIf(on)))
    console.log(`${await act(job)} ${job.id} in ${targetOfJob(job).id}: ${visibleLine(job.command)}`);
  return 0;
}

async function onEachPart(machines: Machines, job: ListedJob, act: (part: Job) => Promise<void>): Promise<void> {
  for (const part of job.inner ? [job.inner, job] : [job]) await act((await enter(machines, part.target)).jobAt(part));
}

async function start(machines: Machines, id: string, options: { cwd: string; argv: string[] }): Promise<number> {
  const { argv } = options;
  const machine = await enter(machines, resolveTarget(id));
  const cwd = await machine.resolveFolder(options.cwd);
  const job = await machine.startJob({ argv, cwd, label: quote(...argv), detached: true });
  // Throws if the link broke before the start.
  await job.wait(0);
  console.log(job.id);
  return 0;
}

function forget(id: string): number {
  for (const spool of registeredSpools().spools.get(resolveTarget(id).id) ?? []) forgetSpool(spool);
  return 0;
}
