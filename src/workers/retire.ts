import { rmdirSync } from 'node:fs';
import { EnvhopError, reworded } from '../base/error.ts';
import { dropError, traceDropped } from '../base/trace.ts';
import type { Coordinator } from './coordinator.ts';
import { exclusively } from './state/exclusive.ts';
import type { Worker } from './state/worker.ts';
import { Backup } from './worktrees/backup.ts';
import { endWorkersLease, whyLeaseIsOver } from './worktrees/lease.ts';
import { uncommitted, worktreeOf } from './worktrees/open.ts';

/** Returns whether there was a turn to stop. */
export async function stopWorker({ tell }: Coordinator, worker: Worker): Promise<boolean> {
  const holder = worker.lock.holder();
  if (holder?.isAlive) await worker.lock.stopHolder(holder);
  // Taking the lock ends an agent that has outlived its envhop.
  if (worker.lock.holder()?.isAlive === false) await exclusively(worker, tell, async () => {});
  return holder?.isAlive ?? false;
}

/** Its branches stay. Without `force`, so does a worktree that holds anything found nowhere else. */
export function removeWorker(coordinator: Coordinator, worker: Worker, force: boolean): Promise<void> {
  return exclusively(worker, coordinator.tell, async () => {
    try {
      const isGone = worker.record.cloud || (await whyLeaseIsOver(coordinator, worker));
      if (!isGone) await removeWorktree(coordinator, worker, force);
    } catch (error) {
      if (!(error instanceof EnvhopError) || (force && worker.isLocal)) throw error;
      if (!force) throw reworded(error, `${error.message} To remove ${worker.profile} all the same, add --force.`);
      coordinator.tell(`${error.message} Its worktree is left there.`);
    }
    await endWorkersLease(coordinator, worker, force).catch((error) => {
      if (!force || !(error instanceof EnvhopError)) throw error;
      coordinator.tell(`${error.message} Its lease will stop by itself. See \`envhop leases\`.`);
    });
    await releaseBackup(coordinator, worker);
    if (worker.record.remote) removeIfEmpty(worker.localFolder);
    worker.forget();
  });
}

/** For a worker that leaves its branch. */
export async function releaseBackup({ project, rules, tell }: Coordinator, { branch, record }: Worker): Promise<void> {
  const backup = new Backup(project.git, branch);
  if (record.remote && (await backup.keepIfNeeded(rules.integrationBranch).catch(dropError('removing a backup'))))
    tell(`Its work on ${branch} that origin lacks is kept here: git log ${backup.ref}`);
}

async function removeWorktree(coordinator: Coordinator, worker: Worker, force: boolean): Promise<void> {
  const worktree = await worktreeOf(coordinator, worker);
  const exists = await worktree.exists();
  const loss = exists && !force && ((await uncommitted(worktree)) ?? (await worktree.unsaved()));
  if (loss) throw new EnvhopError('conflict', `${worktree.name} has ${loss}.`);
  // In a target, a folder that is no clone any more holds somebody else's files.
  if (exists || worker.isLocal) await worktree.remove();
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    // It was never made, or somebody has put files there.
    traceDropped("removing a worker's folder", error);
  }
}
