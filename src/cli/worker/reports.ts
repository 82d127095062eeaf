import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import { inertText } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { findProject } from '../../workers/project.ts';
import { listWorkers, requireWorker } from '../../workers/state/roster.ts';
import { type Status, statusOf } from '../../workers/state/status.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { printColumns } from '../columns.ts';
import { printJson, warn } from '../print.ts';
import { withWorker } from './coordinator.ts';

const FOLLOW_MS = 200;

export function placeOf({ record: { cloud, remote }, localFolder }: Worker): string {
  if (cloud) return `the cloud environment ${cloud.environment}`;
  return remote ? `${remote.target}:${remote.worktree}` : localFolder;
}

export async function status(profile: string | undefined, { json }: { json?: true }): Promise<number> {
  const project = await findProject();
  const report = profile ? statusOf(requireWorker(project, profile)) : listWorkers(project, warn).map(statusOf);
  if (json) printJson(report);
  else if (Array.isArray(report)) printTable(report);
  else printLines(report);
  return 0;
}

/** The protocol's five lines, then any that apply. */
function printLines({ profile, epic, branch, turn, last, target, task, problem }: Status): void {
  const more = {
    target: target === 'local' ? null : target,
    task: task?.url ?? task?.id,
    'pull request': task?.pullRequest,
    problem,
  };
  for (const [name, value] of Object.entries({ profile, epic, branch, turn, last, ...more })) {
    if (typeof value === 'string') console.log(`${name}: ${visibleLine(value, 2048)}`);
  }
}

function printTable(rows: readonly Status[]): void {
  const cells = rows.map((row) => [
    ...[row.profile, row.epic, row.branch, row.runner, row.target ?? row.environment ?? ''],
    ...[row.turn.replace(/ since .*/, ''), visibleLine(row.problem ? `(${row.problem}) ${row.last}` : row.last, 120)],
  ]);
  if (rows.length === 0) console.log('There are no workers. See `envhop worker --help`.');
  else printColumns([['PROFILE', 'EPIC', 'BRANCH', 'RUNNER', 'WHERE', 'TURN', 'LAST'], ...cells]);
}

export async function path(profile: string): Promise<number> {
  const worker = requireWorker(await findProject(), profile);
  if (worker.record.cloud)
    throw new EnvhopError('unsupported', `${profile} has no worktree: it runs in ${placeOf(worker)}.`);
  console.log(placeOf(worker));
  return 0;
}

export function env(profile: string): Promise<number> {
  return withWorker(profile, async ({ rules }) => {
    console.log(`export ${rules.profileVariable}=${profile}`);
    return 0;
  });
}

export async function log(profile: string, { follow }: { follow?: true }): Promise<number> {
  const worker = requireWorker(await findProject(), profile);
  const decoder = new TextDecoder();
  for (let offset = 0; process.stdout.writable; ) {
    // Asked first, so that nothing written just before the turn ends is missed.
    const expectsMore = follow && worker.lock.holder()?.isAlive;
    const page = worker.log.read(offset);
    offset += page.length;
    process.stdout.write(inertText(decoder.decode(page, { stream: true })));
    if (page.length > 0) continue;
    if (!expectsMore) break;
    await sleep(FOLLOW_MS);
  }
  return 0;
}
