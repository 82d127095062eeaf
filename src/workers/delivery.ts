// After a turn: the worker's commits go on to origin, and `status` learns what it has done.
import { EnvhopError } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import type { Coordinator } from './coordinator.ts';
import { exclusively } from './state/exclusive.ts';
import { readProgress } from './state/progress.ts';
import type { Worker } from './state/worker.ts';
import { lookAtWork } from './work.ts';
import { worktreeOf } from './worktrees/open.ts';
import { restoredWorktree } from './worktrees/restore.ts';

/** Returns whether origin has what the worker pushed. */
export async function handOver(coordinator: Coordinator, worker: Worker): Promise<boolean> {
  const { profile, record } = worker;
  // Opened again, since the link may have broken during a long turn.
  const worktree = await worktreeOf(coordinator, worker);
  const attempt = async (step: () => Promise<void>, consequence: string) => {
    try {
      await step();
      return true;
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      coordinator.tell(`${error.message} ${consequence}: \`envhop worker sync ${profile}\` tries again.`);
      return false;
    }
  };
  const isDelivered = await attempt(() => worktree.deliver(), 'The commits are still in the target');
  if (record.remote) await attempt(() => worktree.backUp(), 'The latest work has no copy here');
  await lookAtWork(coordinator, worker, worktree).catch(dropError("looking at a worker's changes"));
  return isDelivered;
}

/** For commits that a turn could not hand on. */
export function syncWorker(coordinator: Coordinator, worker: Worker): Promise<void> {
  return exclusively(worker, coordinator.tell, async () => {
    if (worker.record.cloud) return;
    const worktree = await restoredWorktree(coordinator, worker);
    await worktree.backUp();
    await worktree.deliver();
    await lookAtWork(coordinator, worker, worktree).catch(dropError("looking at a worker's changes"));
    // The turn itself had come to its end.
    if (worker.get('status') === '1' && readProgress(worker)?.line) worker.set('status', '0');
  });
}
