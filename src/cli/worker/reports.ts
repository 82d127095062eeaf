// `envhop worker path`, `env` and `diff`.
import { execa } from 'execa';
import { EnvhopError } from '../../base/error.ts';
import { inertText } from '../../base/text.ts';
import { diffOf } from '../../workers/diff.ts';
import { gitFailed } from '../../workers/git.ts';
import { findProject } from '../../workers/project.ts';
import { cloudTaskOf } from '../../workers/state/cloud-state.ts';
import { requireWorker } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { colors } from '../colors.ts';
import { withWorker } from './coordinator.ts';

export function placeOf({ record: { cloud, remote }, localFolder }: Worker): string {
  if (cloud) return `the cloud environment ${cloud.environment}`;
  return remote ? `${remote.target}:${remote.worktree}` : localFolder;
}

export function requireWorktree(worker: Worker): void {
  if (worker.record.cloud)
    throw new EnvhopError('unsupported', `${worker.profile} has no worktree: it runs in ${placeOf(worker)}.`);
}

export async function path(profile: string): Promise<number> {
  const worker = requireWorker(await findProject(), profile);
  requireWorktree(worker);
  console.log(placeOf(worker));
  return 0;
}

export function env(profile: string): Promise<number> {
  return withWorker(profile, async ({ rules }) => {
    console.log(`export ${rules.profileVariable}=${profile}`);
    return 0;
  });
}

export function diff(profile: string, { stat = false }: { stat?: boolean }): Promise<number> {
  return withWorker(profile, async (coordinator, worker) => {
    const text = await (worker.record.cloud
      ? cloudDiff(worker, stat)
      : diffOf(coordinator, worker, stat ? ['--stat'] : []));
    if (text === '') coordinator.tell(`${profile} has changed nothing.`);
    else console.log(process.stdout.isTTY ? inertText(text).replace(/.+/g, paint) : text);
    return 0;
  });
}

async function cloudDiff(worker: Worker, stat: boolean): Promise<string> {
  const { profile, epic, record, project } = worker;
  const task = record.cloud?.tasks[epic];
  if (!task) throw new EnvhopError('not-found', `${profile} has no chat for ${epic} yet.`);
  const text = await (await cloudTaskOf(worker))?.diff();
  if (text === undefined)
    throw new EnvhopError('unsupported', `This Codex cannot show a cloud task's diff. See ${task.url ?? 'its chat'}`);
  if (!stat || text === '') return text;
  const { stdout, stderr, failed } = await execa('git', ['apply', '--stat'], {
    cwd: project.root,
    input: `${text}\n`,
    reject: false,
  });
  if (failed) throw gitFailed('git apply --stat', { stdout, stderr });
  return stdout;
}

const LINE_COLORS = [
  [/^(diff --git |--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/, colors.bold],
  [/^@@/, colors.cyan],
  [/^\+/, colors.green],
  [/^-/, colors.red],
] as const;

const paint = (line: string): string => LINE_COLORS.find(([start]) => start.test(line))?.[1](line) ?? line;
