import type { Target } from '../hops/target.ts';
import { leaseAround } from '../leases/records.ts';
import type { Machines } from '../machine/machines.ts';
import { isAgent } from '../policy/agent.ts';
import { Includes } from '../threads/bring/include.ts';
import type { Project } from '../workspace/project.ts';
import type { SyncReport } from '../workspace/report.ts';
import type { SyncRequest } from '../workspace/sync-request.ts';
import { Workspace } from '../workspace/workspace.ts';
import type { CopyPlace } from './copies.ts';
import { enter } from './enter.ts';

/** Syncs a project with one copy, if whoever runs this process may use the target. */
export async function syncCopy(
  machines: Machines,
  project: Project,
  { target, folder }: CopyPlace,
  { say, ...request }: SyncRequest & { say(message: string): void },
): Promise<SyncReport> {
  const workspace = new Workspace(project, { folder, include: includeFor(project) });
  await enter(machines, target);
  const sync = (where: Target) => workspace.sync(machines.to(where), request);
  const lease = request.push ? undefined : leaseAround(target);
  if (!lease) return sync(target);
  const { pullFromLease } = await import('./pull-from-lease.ts');
  return pullFromLease(machines, { known: lease, target, dryRun: request.dryRun, say }, sync);
}

/** An agent can write `envhop.toml`, so from its shell `include` counts only if the person has agreed to that list. */
export const includeFor = (project: Project) => (isAgent() ? new Includes().of(project).followed : undefined);
