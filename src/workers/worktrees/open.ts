import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import type { Coordinator } from '../coordinator.ts';
import type { Worker } from '../state/worker.ts';
import { LocalWorktree } from './local.ts';
import { RemoteWorktree } from './remote.ts';
import type { Worktree } from './worktree.ts';

export async function worktreeOf(coordinator: Coordinator, worker: Worker): Promise<Worktree> {
  const { remote } = worker.record;
  if (!remote) return new LocalWorktree(coordinator.project, worker.localFolder);
  return new RemoteWorktree(coordinator, worker, await coordinator.machineFor(remote.target), remote);
}

export async function existingWorktree(coordinator: Coordinator, worker: Worker): Promise<Worktree> {
  const worktree = await worktreeOf(coordinator, worker);
  if (await worktree.exists()) return worktree;
  const advice = `Run \`envhop worker rm ${worker.profile}\`, then \`new\` with --continue to take up its branch again.`;
  throw new EnvhopError('not-found', `The worktree of ${worker.profile}, ${worktree.name}, is gone. ${advice}`);
}

const SHOWN = 5;

/** Describes the files that are not committed, if there are any. */
export async function uncommitted(worktree: Worktree): Promise<string | undefined> {
  const paths = (await worktree.git('status', '--porcelain', '--untracked-files=normal')).match(/(?<=^.. ).+/gm);
  if (!paths) return undefined;
  return plainLine(`uncommitted changes (${[...paths.slice(0, SHOWN), ...(paths[SHOWN] ? ['…'] : [])].join(', ')})`);
}
