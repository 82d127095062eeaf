import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type CopyPlace, chooseCopy } from '../actions/copies.ts';
import { syncCopy } from '../actions/sync.ts';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { refuseAgent } from '../policy/agent.ts';
import { recording } from '../policy/audit.ts';
import { findProject, type Project, pathInProject } from '../workspace/project.ts';
import type { SyncReport } from '../workspace/report.ts';
import type { SyncRequest } from '../workspace/sync-request.ts';
import type { SyncResult } from './api.d.ts';
import type { Checked } from './arguments.ts';
import { loggedThread, type Place } from './place.ts';

export async function push(place: Place, options: Checked<'push'>, signal: AbortSignal): Promise<SyncResult> {
  const project = projectAround(options.project);
  const report = await sync(place, project, copyIn(place, options), { push: true, dryRun: options.dryRun, signal });
  return resultOf(report, report.conflicts.length === 0);
}

export async function pull(place: Place, options: Checked<'pull'>, signal: AbortSignal): Promise<SyncResult> {
  const { dryRun, force } = options;
  if (force) refuseAgent('a pull with force');
  const project = projectAround(options.project);
  const inProject = (path: string) => pathInProject(project, path, project.root);
  const [ours, theirs] = [options.ours?.map(inProject), options.theirs?.map(inProject)];
  const request = { pull: true, dryRun, force, ours, theirs, signal };
  const report = await sync(place, project, chooseCopy(project, copyIn(place, options)), request);
  return resultOf(report, report.conflicts.length + report.held.length === 0);
}

function sync({ machines, target, options }: Place, project: Project, copy: CopyPlace, request: SyncRequest) {
  const work = () => syncCopy(machines, project, copy, { ...request, say: options.say });
  if (request.dryRun) return work();
  const detail = `${request.push ? 'push' : 'pull'} ${project.root}`;
  const describe = ({ sent, cameHome }: SyncReport) => `${sent.length} sent, ${cameHome.length} came home`;
  return recording({ thread: loggedThread(), target: target.id, action: 'sync', detail }, work, describe);
}

const copyIn = (place: Place, { folder }: Checked<'push'>) => ({
  target: place.target,
  folder: folder === undefined ? '' : place.pathOf(folder),
});

function projectAround(folder = '.'): Project {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return findProject(folder);
  throw new EnvhopError('not-found', `This machine has no folder ${plainLine(resolve(folder))}.`);
}

function resultOf({ folder, sent, cameHome, notes, conflicts, held, refusal }: SyncReport, isSettled: boolean) {
  return { ok: isSettled && !refusal, folder, sent, cameHome, notes, conflicts, held, refusal };
}
