import { EnvhopError } from '../../base/error.ts';
import { quote } from '../../base/quote.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { ListedJob } from '../../machine/jobs.ts';
import type { Machines } from '../../machine/machines.ts';
import { END_JOBS } from '../../machine/sh/jobs/control.ts';
import { forgetSpool, registeredSpools } from '../../machine/sh/jobs/register.ts';
import { printColumns } from '../columns.ts';
import { enter } from '../enter.ts';
import { findJobs, requireJobs, targetOfJob } from '../jobs/find.ts';
import { tail } from '../jobs/tail.ts';
import { withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, splitAtCommand, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop jobs [TARGET] [--all] [--json]        List the commands that still run in targets
       envhop jobs tail ID [--follow] [--bytes N]   Print a job's last output; --follow ends with its exit code
       envhop jobs end ID...                        End jobs, with all that they started
       envhop jobs detach ID...                     Let jobs go on when their conversation ends
       envhop jobs run TARGET [--cwd DIR] -- CMD... Start a detached job, and print its id
       envhop jobs forget TARGET                    Stop looking in a target that is gone

Every command of an agent's is a job, which outlives a lost link and a killed envhop.

  --all          Also list jobs that have ended, and whose output is still there
  --json         Print an array of {id, target, command, state, exit, detached, started}
  --bytes N      How much to print; default 8192
  --on TARGET    Where the job is, if another machine started it

  envhop jobs run ssh:gpu+docker:train --cwd /app -- python train.py
  envhop jobs tail 3fa1c09b --follow`;

const ON = { on: { type: 'string' } } as const;

const VERBS = new Map(Object.entries({ list, ls: list, tail: print, end, detach, run: start, forget }));

export function run(args: string[]): Promise<number> {
  refuseUnquotedTarget();
  const verb = VERBS.get(args[0] ?? '');
  return withMachines((machines) => (verb ? verb(machines, args.slice(1)) : list(machines, args)));
}

const usage = (form: string) => new UsageError(`Write it as: envhop jobs ${form}`);
const targetIf = (text: string | undefined) => (text === undefined ? undefined : resolveTarget(text));

async function list(machines: Machines, args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('jobs', args, { all: { type: 'boolean' }, json: { type: 'boolean' } });
  if (positionals.length > 1) throw usage('[TARGET]');
  const { jobs, problems } = await findJobs(machines, targetIf(positionals[0]));
  const rows = jobs.filter((job) => values.all || job.running || job.detached).map(describe);
  const cells = rows.map(({ id, target, state, exit, detached, started, command }) => [
    ...[id, target, `${exit === null ? state : `exit ${exit}`}${detached ? ', detached' : ''}`],
    ...[started?.replace('.000', '') ?? '', command],
  ]);
  if (values.json) console.log(JSON.stringify(rows, null, 2));
  else if (rows.length > 0) printColumns([['ID', 'TARGET', 'STATE', 'STARTED', 'COMMAND'], ...cells]);
  else if (problems.length === 0) console.log('No job is running.');
  for (const problem of problems) console.error(`envhop: ${problem}`);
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

async function print(machines: Machines, args: string[]): Promise<number> {
  const flags = { ...ON, follow: { type: 'boolean', short: 'f' }, bytes: { type: 'string', default: '8192' } } as const;
  const { values, positionals } = parseFlags('jobs', args, flags);
  if (positionals.length !== 1 || !/^\d{1,15}$/.test(values.bytes)) throw usage('tail ID [--follow] [--bytes N]');
  const [job] = await requireJobs(machines, positionals, targetIf(values.on));
  return job ? tail(machines, job, Number(values.bytes), values.follow ?? false) : 1;
}

function end(machines: Machines, args: string[]): Promise<number> {
  return eachNamed(machines, args, 'end', async (job) => {
    await onEachPart(machines, job, END_JOBS);
    return job.running ? 'Ended' : 'Had ended:';
  });
}

function detach(machines: Machines, args: string[]): Promise<number> {
  return eachNamed(machines, args, 'detach', async (job) => {
    if (job.isServer) throw new EnvhopError("Codex's own runtime ends with its conversation. Use `envhop jobs run`.");
    await onEachPart(machines, job, 'true >"$1/detached"');
    return 'Detached';
  });
}

async function eachNamed(machines: Machines, args: string[], verb: string, act: (job: ListedJob) => Promise<string>) {
  const { values, positionals } = parseFlags('jobs', args, ON);
  if (positionals.length === 0) throw usage(`${verb} ID...`);
  for (const job of await requireJobs(machines, positionals, targetIf(values.on)))
    console.log(`${await act(job)} ${job.id} in ${targetOfJob(job).id}: ${job.command}`);
  return 0;
}

async function onEachPart(machines: Machines, job: ListedJob, script: string): Promise<void> {
  for (const { target, folder } of job.berth ? [job.berth, job] : [job]) {
    const { status } = await (await enter(machines, target)).link.run(script, [folder]);
    if (status !== 0) throw new EnvhopError(`The files of job ${job.id} in ${target.id} are gone.`);
  }
}

async function start(machines: Machines, args: string[]): Promise<number> {
  const [own, argv] = splitAtCommand(args);
  const { values, positionals } = parseFlags('jobs', own, { cwd: { type: 'string', default: '.' } });
  const [id] = positionals;
  if (id === undefined || positionals.length > 1 || argv.length === 0) throw usage('run TARGET [--cwd DIR] -- CMD...');
  const machine = await enter(machines, resolveTarget(id));
  const cwd = await machine.resolveFolder(values.cwd);
  const job = await machine.startJob({ argv, cwd, label: quote(...argv), detached: true });
  // Throws if the link broke before the start.
  await job.wait(0);
  console.log(job.id);
  return 0;
}

async function forget(_: Machines, args: string[]): Promise<number> {
  const [id, ...more] = parseFlags('jobs', args, {}).positionals;
  if (id === undefined || more.length > 0) throw usage('forget TARGET');
  for (const spool of registeredSpools().get(resolveTarget(id).id) ?? []) forgetSpool(spool);
  return 0;
}
