// Chooses the epics to land, and turns their outcomes into output and an exit code.
import { EnvhopError } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { BUSY, BusyError } from '../../workers/busy.ts';
import type { Brief } from '../../workers/formats/brief.ts';
import { reason, refused } from '../../workers/landing/verdict.ts';
import { findProject, type Project } from '../../workers/project.ts';
import { readProgress } from '../../workers/state/progress.ts';
import { findWorker, listWorkers } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { printJsonLine, warn } from '../print.ts';
import { UsageError } from '../usage.ts';
import { epicOf, landEpic } from './epic.ts';
import type { Options } from './options.ts';
import { catchUpAdvice, describe, type Outcome } from './report.ts';
import { isForWorker, sendBack } from './send-back.ts';

const EXIT = { landed: 0, landable: 0, refused: 1, 'already-landed': 3 };
const FAILED = 4;

interface Result {
  readonly code: number;
  readonly json: object;
  readonly advice?: string | undefined;
}

export async function landChosen(options: Options, stop: AbortSignal): Promise<number> {
  const { code, json, advice } = await choose(options, stop).catch((error): Result => {
    const result = failed(error);
    return options.all ? { ...result, json: [result.json] } : result;
  });
  if (advice) warn(advice);
  if (options.json) printJsonLine(json);
  return code;
}

async function choose(options: Options, stop: AbortSignal): Promise<Result> {
  const { profile, brief, ready = '' } = options;
  const project = await findProject();
  if (brief) {
    const epic = { brief, line: ready, worker: workerWith(project, brief) };
    return conclude(project, await landEpic(project, epic, options, stop), options);
  }
  if (profile === undefined) return landAll(project, options, stop);
  const worker = findWorker(project, profile);
  if (!worker) throw new UsageError(`There is no worker ${profile}. \`envhop worker status\` lists them.`);
  return landWorker(worker, options, stop);
}

const workerWith = (project: Project, { epic, branch }: Brief): Worker | undefined =>
  listWorkers(project, dropError("reading a worker's record")).find(
    (worker) => worker.epic === epic && worker.branch === branch,
  );

async function landAll(project: Project, options: Options, stop: AbortSignal): Promise<Result> {
  const results: Result[] = [];
  const unreadable = (message: string) => results.push(failed(new EnvhopError('unreadable-state', message)));
  for (const worker of listWorkers(project, unreadable)) {
    const result = await landIfReady(worker, options, stop).catch((error) => failed(error, worker));
    if (result) results.push(result);
    if (result?.code === BUSY) break;
  }
  if (results.length === 0) warn('No worker is ready to land.');
  const codes = results.map(({ code }) => code).filter((code) => code !== EXIT['already-landed']);
  return {
    code: codes.length > 0 ? Math.max(...codes) : EXIT['already-landed'],
    json: results.map(({ json }) => json),
    advice: results.findLast(({ advice }) => advice)?.advice,
  };
}

async function landIfReady(worker: Worker, options: Options, stop: AbortSignal): Promise<Result | undefined> {
  const progress = readProgress(worker);
  if (!progress || progress.landing?.status === 'landed') return undefined;
  const epic = epicOf(worker, undefined);
  const problem = 'problem' in epic ? epic.problem : isBlocked(epic.line) && epic.line;
  if (problem) return void warn(`Skipped ${worker.profile}: ${problem}`);
  warn(`Landing ${worker.profile}.`);
  return landWorker(worker, options, stop);
}

const isBlocked = (line: string): boolean => /^EPIC \S+ BLOCKED\b/.test(line);

async function landWorker(worker: Worker, options: Options, stop: AbortSignal): Promise<Result> {
  const { project, profile } = worker;
  const epic = epicOf(worker, options.ready);
  if ('problem' in epic) {
    return conclude(project, { ...refused([reason('ready-line', epic.problem)]), epic: worker.epic, profile }, options);
  }
  const outcome = await landEpic(project, epic, options, stop);
  const result = await conclude(project, outcome, options);
  if (outcome.reasons.some(({ code }) => code === 'question') || isBlocked(epic.line)) {
    const override = isBlocked(epic.line) ? '' : ', or land it as it is with --ignore-questions';
    warn(`Answer with \`envhop worker say ${profile} TEXT\`${override}.`);
  }
  if (isBlocked(epic.line) || !outcome.reasons.some(isForWorker)) return result;
  if (options.sendBack) return { ...result, json: { ...outcome, sentBack: await sendBack(profile, outcome) } };
  const isFenced = outcome.reasons.some(({ code }) => code === 'fence');
  const approve = isFenced ? ' To accept a fenced change, add --approve PATH.' : '';
  warn(`To have ${profile} correct this: envhop land ${profile} --send-back.${approve}`);
  return result;
}

async function conclude({ git }: Project, outcome: Outcome, { json }: Options): Promise<Result> {
  if (!json) console.log(describe(outcome));
  return { code: EXIT[outcome.status], json: outcome, advice: await catchUpAdvice(git, outcome) };
}

function failed(error: unknown, worker?: Worker): Result {
  if (!(error instanceof EnvhopError) || error instanceof UsageError) throw error;
  const { message } = error;
  warn(message);
  const names = worker && { epic: worker.epic, profile: worker.profile };
  const json = { status: 'error', reasons: [{ code: 'error', message }], ...names };
  return { code: error instanceof BusyError ? BUSY : FAILED, json };
}
