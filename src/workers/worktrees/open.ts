import { dirname } from 'node:path';
import { plainLine } from '../../base/text.ts';
import type { Coordinator } from '../coordinator.ts';
import type { Worker } from '../state/worker.ts';
import { LocalWorktree } from './local.ts';
import { RemoteWorktree } from './remote.ts';
import type { Worktree } from './worktree.ts';

export async function worktreeOf(coordinator: Coordinator, worker: Worker): Promise<Worktree> {
  const { remote } = worker.record;
  if (!remote) return LocalWorktree.at(coordinator, worker.localFolder, dirname(worker.folder));
  return new RemoteWorktree(coordinator, worker, await coordinator.machineFor(remote.target), remote);
}

const SHOWN = 5;

/** Describes the files that are not committed, if there are any. */
export async function uncommitted(worktree: Worktree): Promise<string | undefined> {
  const paths = (await worktree.git('status', '--porcelain', '--untracked-files=normal')).match(/(?<=^.. ).+/gm);
  if (!paths) return undefined;
  return plainLine(`uncommitted changes (${[...paths.slice(0, SHOWN), ...(paths[SHOWN] ? ['…'] : [])].join(', ')})`);
}
