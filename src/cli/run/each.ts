// `envhop run --each`: one run for each target, and one table.
import pLimit from 'p-limit';
import { formatDuration } from '../../base/duration.ts';
import type { Target } from '../../hops/target.ts';
import { APART_FOLDER } from '../../workspace/artifacts/fetch.ts';
import { filesOf } from '../../workspace/summary.ts';
import { printColumns } from '../columns.ts';
import { warnAbout } from '../each.ts';
import { LINK_FAILED } from '../linking.ts';
import { matchingTargets } from '../matching-targets.ts';
import { printJson } from '../print.ts';
import type { Outcome, RunContext } from './context.ts';
import { type CommonRequest, notStarted, startDetached } from './one.ts';
import { areOutputsJoined, labelledSink } from './output.ts';
import { startRun } from './start.ts';
import { conclude } from './take-up.ts';

export interface EachOptions {
  readonly parallel: number;
  readonly detach: boolean;
  readonly json: boolean;
}

interface Row extends Outcome {
  readonly target: Target;
  readonly folder: string;
  readonly job?: string;
}

/** Returns the highest exit code. */
export async function runOnEach(shared: RunContext, words: string[], common: CommonRequest, options: EachOptions) {
  const found = await Promise.all(words.map((word) => matchingTargets(shared.machines, word)));
  const problems = found.flatMap((matches) => matches.problems);
  for (const { target, message } of problems) warnAbout(target, message);
  const targets = [...new Map(found.flatMap((one) => one.targets).map((target) => [target.id, target])).values()];
  const names = folderNames(targets);
  const takenCopies = new Set<string>();
  const limit = pLimit(options.parallel);
  // Every target gets the project as it is now, so nothing comes home before the last push.
  const pushes = targets.map(() => {
    let done = () => {};
    const promise = new Promise<void>((resolve) => {
      done = resolve;
    });
    return { promise, done };
  });

  async function runOn(target: Target, index: number): Promise<Row> {
    const say = (message: string) => {
      for (const line of message.split('\n')) warnAbout(target, line);
    };
    const { machines, interrupts, patienceSeconds } = shared;
    const context = { machines, interrupts, patienceSeconds, say };
    const folder = names[index] ?? '';
    const request = { ...common, apart: { name: folder, takenCopies }, onPushed: pushes[index]?.done };
    if (options.detach) {
      const started = await limit(() => startDetached(context, target, request));
      return { target, folder, ...('status' in started ? started : { status: 0, job: started.id }) };
    }
    const run = await limit(() => runToEnd(context, target, request, options.json)).finally(request.onPushed);
    if ('status' in run) return { target, folder, ...run };
    await Promise.all(pushes.map(({ promise }) => promise));
    return { target, folder, job: run.record.id, ...(await conclude(context, run)) };
  }

  const rows = await Promise.all(targets.map(runOn));
  if (options.json) printJson(rows.map(describe));
  else printColumns(options.detach ? startedTable(rows) : resultTable(rows));
  return problems.length > 0 ? LINK_FAILED : Math.max(...rows.map(({ status }) => status));
}

async function runToEnd(context: RunContext, target: Target, request: CommonRequest, isStdoutTaken: boolean) {
  const streams = { keepsStderrApart: !isStdoutTaken && !areOutputsJoined(), takesInput: false };
  const run = await startRun(context, target, { ...request, streams }).catch(notStarted(context));
  if ('status' in run) return run;
  const stdout = labelledSink(target, isStdoutTaken ? process.stderr : process.stdout);
  await run.follow({ stdout, stderr: labelledSink(target, process.stderr) });
  return run;
}

/** Such as `ssh-gpu1+docker-app`. No two are the same, also on a disk that ignores letter case. */
export function folderNames(targets: readonly Target[]): string[] {
  const taken = new Set<string>();
  return targets.map(({ id }) => {
    const plain = id
      .replaceAll('>', '+')
      .replace(/[^\w.@+-]+/g, '-')
      .slice(0, 100);
    let name = plain;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${plain}-${number}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

const describe = ({ target, job, exit, seconds, changes = 0, artifacts = 0, folder, problem }: Row) => ({
  target: target.id,
  job: job ?? null,
  exit: exit ?? null,
  seconds: seconds ?? null,
  changes,
  artifacts,
  folder: artifacts > 0 ? `${APART_FOLDER}/${folder}` : null,
  problem: problem ?? null,
});

const resultTable = (rows: readonly Row[]): string[][] => [
  ['TARGET', 'RESULT', 'TIME', 'CHANGES', 'ARTIFACTS'],
  ...rows
    .map(describe)
    .map(({ target, exit, seconds, changes, artifacts, folder, problem }) => [
      target,
      [exit === null ? '' : `exit ${exit}`, problem].filter(Boolean).join(', '),
      seconds === null ? '-' : seconds < 60 ? `${seconds.toFixed(1)}s` : formatDuration(seconds),
      changes > 0 ? filesOf(changes) : '-',
      folder ? `${artifacts} in ${folder}` : '-',
    ]),
];

const startedTable = (rows: readonly Row[]): string[][] => [
  ['TARGET', 'FOR ITS OUTPUT AND RESULTS'],
  ...rows.map(({ target, job, problem = '' }) => [target.id, job ? `envhop run --attach ${job}` : problem]),
];
