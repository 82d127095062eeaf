// `envhop worker new`: a worker for a profile, or the next epic for the one that it has.

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import type { Coordinator } from './coordinator.ts';
import { Origin, PLAIN_FETCH } from './origin.ts';
import { PROTOCOL_STATE } from './project.ts';
import { defaultRunner } from './runners/variables.ts';
import { exclusively } from './state/exclusive.ts';
import { recordsFolder, type WorkerRecord } from './state/record.ts';
import { findWorker } from './state/roster.ts';
import { folderFor, Worker } from './state/worker.ts';
import { LocalWorktree } from './worktrees/local.ts';
import { existingWorktree, uncommitted, worktreeOf } from './worktrees/open.ts';
import { createRemote } from './worktrees/remote.ts';
import type { Start } from './worktrees/worktree.ts';

export interface Assignment {
  readonly profile: string;
  readonly epic: string;
  readonly branch: string;
  /** Take up a branch that exists. */
  readonly continues: boolean;
  /** What is left out of these stays as the worker has it. */
  readonly runner: WorkerRecord['runner'] | undefined;
  readonly target: string | undefined;
  readonly targetFolder: string | undefined;
  readonly environment: string | undefined;
}

export async function assign(coordinator: Coordinator, assignment: Assignment): Promise<Worker> {
  const known = findWorker(coordinator.project, assignment.profile);
  if (!known) return noteEpic(coordinator, await create(coordinator, assignment), assignment);
  refuseChange(known, assignment);
  return exclusively(known, coordinator.tell, async () => {
    const { cloud } = known.record;
    if (cloud)
      await known.save({
        ...known.record,
        cloud: { ...cloud, environment: assignment.environment ?? cloud.environment },
      });
    else await switchEpic(coordinator, known, assignment);
    return noteEpic(coordinator, known, assignment);
  });
}

async function create(coordinator: Coordinator, assignment: Assignment): Promise<Worker> {
  const { project } = coordinator;
  const { profile, runner = defaultRunner(), target = 'local', environment } = assignment;
  const elsewhere = join(recordsFolder(project.commonDir), profile);
  if (environment) return new Worker(project, profile, elsewhere, { runner, cloud: { environment, tasks: {} } });
  const start = await findStart(coordinator, assignment, target === 'local');
  if (target === 'local') {
    const gitDir = await new LocalWorktree(project, folderFor(project, profile)).create(start);
    return new Worker(project, profile, join(gitDir, PROTOCOL_STATE), { runner });
  }
  const remote = await createRemote(
    coordinator,
    await coordinator.machineFor(target),
    profile,
    assignment.targetFolder,
  );
  const worker = new Worker(project, profile, elsewhere, { runner, remote });
  const worktree = await worktreeOf(coordinator, worker);
  await worktree.switchTo(start).catch(async (error) => {
    await worktree.remove().catch(dropError('removing a half-made clone'));
    throw error;
  });
  return worker;
}

async function switchEpic(coordinator: Coordinator, worker: Worker, assignment: Assignment): Promise<void> {
  const worktree = await existingWorktree(coordinator, worker);
  if (assignment.branch === worker.branch && !assignment.continues) throw branchExists(assignment.branch);
  const changes = await uncommitted(worktree);
  if (changes) {
    throw new EnvhopError(
      'conflict',
      `${worktree.name} has ${changes}. Have ${worker.profile} commit them, or remove them yourself.`,
    );
  }
  await worktree.switchTo(await findStart(coordinator, assignment, worker.isLocal));
}

async function noteEpic({ rules }: Coordinator, worker: Worker, { epic, branch }: Assignment): Promise<Worker> {
  await worker.save(worker.record);
  worker.set('epic', epic);
  worker.set('branch', branch);
  worker.set('env', `export ${rules.profileVariable}=${worker.profile}`);
  if (worker.record.runner === 'claude' && !worker.get('session-id')) worker.set('session-id', randomUUID());
  // Last, since this file is what makes it a worker.
  worker.set('profile', worker.profile);
  return worker;
}

async function findStart(
  { project: { git }, rules }: Coordinator,
  { branch, continues }: Assignment,
  isLocal: boolean,
): Promise<Start> {
  const origin = new Origin(git);
  const hasOrigin = (await origin.url()) !== undefined;
  const ref = `refs/heads/${branch}`;
  const existing = (hasOrigin && (await origin.fetch(ref))) || (isLocal && (await git.commit(ref)));
  if (existing && continues) return { branch, sha: existing };
  if (existing) throw branchExists(branch);
  if (continues) throw new EnvhopError('not-found', `There is no branch ${branch} to continue.`);

  const integration = `refs/heads/${rules.integrationBranch}`;
  const sha = await (hasOrigin ? origin.fetch(integration) : git.commit(integration));
  if (!sha) {
    const advice = 'Push it, or set integration_branch in control-room.json.';
    throw new EnvhopError(
      'not-found',
      `${hasOrigin ? 'origin' : 'This repository'} has no branch ${rules.integrationBranch}. ${advice}`,
    );
  }
  // So that the worker sees the same as origin/<integration>. Another fetch may hold that ref's lock.
  if (hasOrigin) await git.ask('fetch', ...PLAIN_FETCH, 'origin', integration);
  return { branch, sha };
}

const branchExists = (branch: string): EnvhopError =>
  new EnvhopError('conflict', `The branch ${branch} exists. Choose another slug, or add --continue to work on it.`);

/** A session belongs to one agent and one place. */
function refuseChange({ profile, record }: Worker, { runner, target, targetFolder }: Assignment): void {
  const place = record.remote?.target ?? 'local';
  const movesFolder =
    targetFolder !== undefined && !record.remote?.worktree.endsWith(targetFolder.replace(/^[~.]\/|\/$/g, ''));
  if ((runner ?? record.runner) === record.runner && (target ?? place) === place && !movesFolder) return;
  const where = record.remote ? ` in ${place}:${record.remote.worktree}` : '';
  throw new EnvhopError(
    'conflict',
    `${profile} runs on ${record.runner}${where}. To change that, first run \`envhop worker rm ${profile}\`.`,
  );
}
