// A worker's conversation lives on this machine, and so outlasts its worktree, its container and its lease.
import { dropError } from '../../base/trace.ts';
import { Clone } from '../../machine/clones.ts';
import type { Coordinator } from '../coordinator.ts';
import type { Worker } from '../state/worker.ts';
import { endWorkersLease, inNewLease, whyLeaseIsOver } from './lease.ts';
import { worktreeOf } from './open.ts';
import { createRemote } from './remote.ts';
import type { Worktree } from './worktree.ts';

/** Returns the worktree, which is made again if it is gone. Call it while holding the worker's lock. */
export async function restoredWorktree(coordinator: Coordinator, worker: Worker): Promise<Worktree> {
  const { remote } = worker.record;
  const reason = await whyLeaseIsOver(coordinator, worker);
  if (reason) {
    coordinator.tell(`The lease of ${worker.profile} has ended: ${reason}. It gets a new one, and keeps its session.`);
    return replaceLease(coordinator, worker);
  }
  const worktree = await worktreeOf(coordinator, worker);
  if (await worktree.exists()) return worktree;
  coordinator.tell(
    `The worktree of ${worker.profile}, ${worktree.name}, is gone. It gets another, and keeps its session.`,
  );
  if (remote) return cloneAgain(coordinator, worker, remote.target);
  return refill(coordinator, worker, worktree);
}

export async function replaceLease(coordinator: Coordinator, worker: Worker): Promise<Worktree> {
  const { lease } = worker.record;
  await endWorkersLease(coordinator, worker);
  if (!lease) return worktreeOf(coordinator, worker);
  return inNewLease(coordinator, lease, (target) => cloneAgain(coordinator, worker, target));
}

async function cloneAgain(coordinator: Coordinator, worker: Worker, target: string): Promise<Worktree> {
  const { remote: before, lease } = worker.record;
  const machine = await coordinator.machineFor(target);
  // The nodes of a cluster share their files, and a lease may mount the folder.
  if (before && (await new Clone(machine, before.worktree).exists())) {
    await worker.update({ remote: { ...before, target } });
    return worktreeOf(coordinator, worker);
  }
  const remote = await createRemote(coordinator, machine, worker.profile, lease ? lease.folder : before?.worktree);
  await worker.update({ remote });
  const worktree = await worktreeOf(coordinator, worker);
  return refill(coordinator, worker, worktree).catch(async (error) => {
    await worktree.remove().catch(dropError('removing a half-made clone'));
    throw error;
  });
}

async function refill({ tell }: Coordinator, worker: Worker, worktree: Worktree): Promise<Worktree> {
  await worker.update({ needsSetup: true, wasRestored: true });
  tell(`${worktree.name} now has ${await worktree.restore()}.`);
  return worktree;
}
