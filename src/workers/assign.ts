// `envhop worker new`: a worker for a profile, or the next epic for the one that it has.

import { randomUUID } from 'node:crypto';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import { dropError } from '../base/trace.ts';
import type { LeaseRequest } from '../leases/plan.ts';
import type { Coordinator } from './coordinator.ts';
import { readWorkersTable } from './formats/settings.ts';
import { Origin, PLAIN_FETCH } from './origin.ts';
import { PROTOCOL_STATE } from './project.ts';
import { missingFromStart } from './project-rules.ts';
import { releaseBackup } from './retire.ts';
import { defaultRunner } from './runners/variables.ts';
import { exclusively } from './state/exclusive.ts';
import { readProgress } from './state/progress.ts';
import { type Choices, recordsFolder, type WorkerRecord } from './state/record.ts';
import { findWorker } from './state/roster.ts';
import { folderFor, Worker } from './state/worker.ts';
import { inNewLease } from './worktrees/lease.ts';
import { LocalWorktree } from './worktrees/local.ts';
import { uncommitted, worktreeOf } from './worktrees/open.ts';
import { createRemote } from './worktrees/remote.ts';
import { replaceLease, restoredWorktree } from './worktrees/restore.ts';
import { folderOfOrigin, type Start } from './worktrees/worktree.ts';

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
  /** A lease of its own, which is created in `target`. */
  readonly lease: LeaseRequest | undefined;
  readonly choices: Choices;
}

export async function assign(coordinator: Coordinator, assignment: Assignment): Promise<Worker> {
  // A fault in it is reported before anything is made.
  readWorkersTable(coordinator.project.root);
  const known = findWorker(coordinator.project, assignment.profile);
  if (!known) return noteEpic(coordinator, await create(coordinator, assignment), assignment);
  refuseChange(known, assignment);
  return exclusively(known, coordinator.tell, async () => {
    const { cloud } = known.record;
    const unlanded = unlandedNote(coordinator, known, assignment);
    if (cloud) await known.update({ cloud: { ...cloud, environment: assignment.environment ?? cloud.environment } });
    else await switchEpic(coordinator, known, assignment);
    if (unlanded) coordinator.tell(unlanded);
    await noteEpic(coordinator, known, assignment);
    await changeLease(coordinator, known, assignment.lease);
    return known;
  });
}

/** An empty text takes the earlier choice back. Allowed commands add up. */
export async function remember(worker: Worker, { model, base, allow, sendsCopy }: Choices = {}): Promise<void> {
  const { record } = worker;
  const commands = [...(record.allow ?? []), ...(allow ?? [])];
  await worker.update({
    model: (model ?? record.model) || undefined,
    base: (base ?? record.base) || undefined,
    allow: commands.length > 0 ? [...new Set(commands.slice(commands.lastIndexOf('') + 1))] : undefined,
    sendsCopy: sendsCopy ?? record.sendsCopy,
  });
}

async function create(coordinator: Coordinator, assignment: Assignment): Promise<Worker> {
  const { project } = coordinator;
  const { profile, runner = defaultRunner(), target = 'local', targetFolder: folder, environment } = assignment;
  const elsewhere = join(recordsFolder(project.commonDir), profile);
  if (environment) return new Worker(project, profile, elsewhere, { runner, cloud: { environment, tasks: {} } });
  const lease = assignment.lease && { host: target, request: { ...assignment.lease }, folder };
  const isLocal = target === 'local' && !lease;
  if (!isLocal) await new Origin(project.git).require('A worker in a target');
  const start = await findStart(coordinator, assignment, isLocal);
  if (isLocal) {
    const gitDir = await LocalWorktree.create(project, folderFor(project, profile), start);
    return new Worker(project, profile, join(gitDir, PROTOCOL_STATE), { runner });
  }
  const cloneIn = async (id: string) => {
    const remote = await createRemote(coordinator, await coordinator.machineFor(id), profile, folder);
    const worker = new Worker(project, profile, elsewhere, { runner, remote, lease });
    const worktree = await worktreeOf(coordinator, worker);
    await worktree.switchTo(start).catch(async (error) => {
      await worktree.remove().catch(dropError('removing a half-made clone'));
      throw error;
    });
    return worker;
  };
  return lease ? inNewLease(coordinator, lease, cloneIn) : cloneIn(target);
}

async function switchEpic(coordinator: Coordinator, worker: Worker, assignment: Assignment): Promise<void> {
  if (assignment.branch === worker.branch && !assignment.continues) throw branchExists(assignment.branch);
  const start = await findStart(coordinator, assignment, worker.isLocal);
  const worktree = await restoredWorktree(coordinator, worker);
  const changes = await uncommitted(worktree);
  if (changes) {
    const advice = `Have ${worker.profile} commit them, or remove them in \`envhop worker shell ${worker.profile}\`.`;
    throw new EnvhopError('conflict', `${worktree.name} has ${changes}. ${advice}`);
  }
  await worktree.backUp();
  await worktree.switchTo(start);
  await releaseBackup(coordinator, worker);
}

/** Flags that name no image or template are added to those of the lease that it has. */
async function changeLease(coordinator: Coordinator, worker: Worker, asked: LeaseRequest | undefined): Promise<void> {
  const { lease } = worker.record;
  if (!lease || !asked) return;
  const given = Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined));
  const request = { ...(asked.image || asked.template ? {} : lease.request), ...given };
  if (isDeepStrictEqual(request, lease.request)) return;
  await (await worktreeOf(coordinator, worker)).backUp();
  await worker.update({ lease: { ...lease, request } });
  await replaceLease(coordinator, worker).catch(async (error) => {
    await worker.update({ lease });
    throw error;
  });
}

function unlandedNote({ rules }: Coordinator, worker: Worker, next: Assignment): string | undefined {
  const { profile, epic, branch } = worker;
  const progress = readProgress(worker);
  const stem = `${rules.branchPrefix}${epic}-`;
  if (!progress?.line || progress.landing?.status === 'landed' || epic === next.epic) return undefined;
  const back = `envhop worker new ${profile} ${epic} ${branch.slice(stem.length)} --continue`;
  return `Warning: ${epic} has not landed. Its branch stays${branch.startsWith(stem) ? `. To go back: ${back}` : '.'}`;
}

async function noteEpic(
  { rules }: Coordinator,
  worker: Worker,
  { epic, branch, choices }: Assignment,
): Promise<Worker> {
  await remember(worker, choices);
  if (!worker.record.cloud) await worker.update({ needsSetup: true });
  worker.set('epic', epic);
  worker.set('branch', branch);
  worker.set('env', `export ${rules.profileVariable}=${worker.profile}`);
  if (worker.record.runner === 'claude' && !worker.get('session-id')) worker.set('session-id', randomUUID());
  // Last, since this file is what makes it a worker.
  worker.set('profile', worker.profile);
  return worker;
}

async function findStart(
  { project, rules, tell }: Coordinator,
  { branch, continues }: Assignment,
  isLocal: boolean,
): Promise<Start> {
  const { git } = project;
  const origin = new Origin(git);
  const url = await origin.url();
  const hasOrigin = url !== undefined;
  const folder = isLocal && url && folderOfOrigin(url);
  if (folder && !/^[/~]/.test(folder)) {
    const command = quote('git', 'remote', 'set-url', 'origin', resolve(project.root, folder));
    tell(`Warning: origin is a relative path, which the worker cannot push to from its worktree. Run: ${command}`);
  }
  const ref = `refs/heads/${branch}`;
  const existing = (hasOrigin && (await origin.fetch(ref))) || (isLocal && (await git.commit(ref)));
  if (existing && continues) return { branch, sha: existing };
  if (existing) throw branchExists(branch);
  if (continues) throw new EnvhopError('not-found', `There is no branch ${branch} to continue.`);

  const integration = `refs/heads/${rules.integrationBranch}`;
  const sha = await (hasOrigin ? origin.fetch(integration) : git.commit(integration));
  if (!sha) {
    const advice = 'Push it, or name another with --base, or as integration_branch in control-room.json.';
    throw new EnvhopError(
      'not-found',
      `${hasOrigin ? 'origin' : 'This repository'} has no branch ${rules.integrationBranch}. ${advice}`,
    );
  }
  // So that the worker sees the same as origin/<integration>. Another fetch may hold that ref's lock.
  if (hasOrigin) await git.ask('fetch', ...PLAIN_FETCH, 'origin', integration);
  for (const note of await missingFromStart(project, rules.integrationBranch, sha)) tell(note);
  return { branch, sha };
}

const branchExists = (branch: string): EnvhopError =>
  new EnvhopError('conflict', `The branch ${branch} exists. Choose another slug, or add --continue to work on it.`);

/** A session belongs to one agent and one place. */
function refuseChange({ profile, record }: Worker, { runner, target, targetFolder, lease }: Assignment): void {
  const place = record.lease?.host ?? record.remote?.target ?? 'local';
  const movesFolder =
    targetFolder !== undefined && !record.remote?.worktree.endsWith(targetFolder.replace(/^[~.]\/|\/$/g, ''));
  const moves = (target ?? place) !== place || movesFolder || (lease && !record.lease);
  if ((runner ?? record.runner) === record.runner && !moves) return;
  const where = record.remote ? ` in ${record.remote.target}:${record.remote.worktree}` : '';
  throw new EnvhopError(
    'conflict',
    `${profile} runs on ${record.runner}${where}. To change that, first run \`envhop worker rm ${profile}\`.`,
  );
}
