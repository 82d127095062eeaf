// The work in a lease is what has changed in the copies that were pushed there.
import { existsSync } from 'node:fs';
import { EnvhopError } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { parseTarget } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import { allCopies, type Copy, changeCopies } from '../workspace/copies.ts';
import { inTurn } from '../workspace/lock.ts';
import { type Project, projectAt } from '../workspace/project.ts';
import type { SyncReport } from '../workspace/report.ts';
import type { SyncRequest } from '../workspace/sync-request.ts';
import { Workspace } from '../workspace/workspace.ts';
import { engineOf, wantedOf } from './engines.ts';
import { idByWayOf, type Lease } from './records.ts';

export interface PullOptions extends Pick<SyncRequest, 'confirmHeld' | 'onWait' | 'signal' | 'dryRun'> {
  /** In place of the `include` of a project's `envhop.toml`. */
  includeFor?(project: Project): readonly string[] | undefined;
}

export interface Pulled {
  /** The project's folder on this machine. */
  readonly root: string;
  readonly report: SyncReport;
}

/** Each has the target that reaches it through the lease's id. `onProblem` hears of a project whose copies cannot be known. */
export function copiesIn(lease: Lease, onProblem: (message: string) => void): { root: string; copy: Copy }[] {
  return allCopies(onProblem).flatMap(({ root, copies }) =>
    copies.flatMap((copy) => {
      const target = idByWayOf(lease, copy.target);
      return target === undefined ? [] : { root, copy: { ...copy, target } };
    }),
  );
}

/** Pulls each project that has a copy there. The lease must be running. */
export async function pullCopies(machines: Machines, lease: Lease, options: PullOptions): Promise<Pulled[]> {
  const { includeFor, ...request } = options;
  const pulled: Pulled[] = [];
  for (const { root, copy } of copiesIn(lease, refuseUnreadable)) {
    if (!existsSync(root)) throw new EnvhopError('not-found', `The project ${root} is gone, so nothing can come home.`);
    const project = projectAt(root);
    const workspace = new Workspace(project, { folder: copy.asked && copy.folder, include: includeFor?.(project) });
    const report = await workspace.sync(machines.to(parseTarget(copy.target)), { ...request, pull: true });
    pulled.push({ root, report });
  }
  return pulled;
}

/** Whether a pull left something that is only in the copy. */
export const leftWork = ({ conflicts, held, waiting, leftCommits }: SyncReport): boolean =>
  conflicts.length + held.length + waiting > 0 || leftCommits === true;

/** Starts a lease that has stopped for as long as `work` takes. Left running, it would stop again by itself. */
export async function whileRunning<Result>(machines: Machines, lease: Lease, work: () => Promise<Result>) {
  if (lease.state !== 'stopped' || !lease.engineId) return work();
  const [engine, known] = [engineOf(machines, lease), { ...wantedOf(lease), id: lease.engineId }];
  await engine.start(known);
  try {
    return await work();
  } finally {
    await machines.to(parseTarget(lease.id)).close();
    await engine.stop(known).catch(dropError('stopping a lease again'));
  }
}

/** Forgets the copies in a lease that has ended, or hands them to the host that has their files. Says if there were any. */
export function releaseCopies(lease: Lease, areOnHost: boolean): Promise<boolean> {
  return changeCopiesIn(lease, (copy) => {
    if (!areOnHost) return idByWayOf(lease, copy.target) ? undefined : copy;
    return copy.target === lease.id ? { ...copy, target: lease.host } : copy;
  });
}

/** `next` gets every copy of each project that has one in the lease. Says if there were any. */
export async function changeCopiesIn(lease: Lease, next: (copy: Copy) => Copy | undefined): Promise<boolean> {
  const roots = new Set(copiesIn(lease, dropError('reading the copies of a project')).map(({ root }) => root));
  for (const project of [...roots].map(projectAt)) await inTurn(project, {}, () => changeCopies(project, next));
  return roots.size > 0;
}

function refuseUnreadable(message: string): never {
  throw new EnvhopError('unreadable-state', message);
}
