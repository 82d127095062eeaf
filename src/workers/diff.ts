// `envhop worker diff`.
import { EnvhopError } from '../base/error.ts';
import type { Coordinator } from './coordinator.ts';
import { parseReadyLine } from './formats/ready-line.ts';
import { Origin } from './origin.ts';
import { readProgress } from './state/progress.ts';
import type { Worker } from './state/worker.ts';
import { baseIn } from './work.ts';
import { Backup } from './worktrees/backup.ts';
import { whyLeaseIsOver } from './worktrees/lease.ts';
import { worktreeOf } from './worktrees/open.ts';

/** No setting or attribute of the branch's may run a program, or pass text off as something else. */
const PLAIN_DIFF = ['diff', '--no-ext-diff', '--no-textconv', '--no-color', '--src-prefix=a/', '--dst-prefix=b/'];

/** Once it is ready, exactly what would land. Before that, its files as they are now, committed or not. */
export async function diffOf(coordinator: Coordinator, worker: Worker, flags: readonly string[]): Promise<string> {
  const { project, rules, tell } = coordinator;
  const { git } = project;
  const diff = (from: string, to: string) => [...PLAIN_DIFF, ...flags, `${from}...${to}`, '--'];
  const origin = new Origin(git);
  const find = async (branch: string) =>
    (await origin.url()) ? origin.fetch(`refs/heads/${branch}`) : git.commit(`refs/heads/${branch}`);
  const fromBase = async (sha: string) => git.must(...diff((await find(rules.integrationBranch)) ?? 'HEAD', sha));

  const progress = readProgress(worker);
  const merge = progress?.landing?.merge;
  if (merge && (await git.commit(merge))) return git.must(...diff(`${merge}^`, merge));
  const ready = progress?.line ? parseReadyLine(progress.line, progress.epic) : undefined;
  if (ready && 'sha' in ready && (await find(worker.branch)) === ready.sha) return fromBase(ready.sha);

  const worktree = (await whyLeaseIsOver(coordinator, worker)) ? undefined : await worktreeOf(coordinator, worker);
  if (worktree && (await worktree.exists()))
    return worktree.git(...diff(baseIn(worktree, coordinator), await worktree.snapshot()));
  const ownBranch = worker.isLocal ? git.commit(`refs/heads/${worker.branch}`) : find(worker.branch);
  const saved = (await ownBranch.then(async (sha) => (await new Backup(git, worker.branch).commit()) ?? sha)) ?? '';
  if (!saved) throw new EnvhopError('not-found', `The worktree of ${worker.profile} is gone, and it pushed nothing.`);
  tell(`The worktree of ${worker.profile} is gone. This is its work as it was last saved.`);
  return fromBase(saved);
}
