import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { chooseCopy } from '../actions/copies.ts';
import { syncCopy } from '../actions/sync.ts';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { refuseAgent } from '../policy/agent.ts';
import { findProject, type Project, pathInProject } from '../workspace/project.ts';
import type { SyncReport } from '../workspace/report.ts';
import type { SyncResult } from './api.d.ts';
import type { Checked } from './arguments.ts';
import type { Place } from './place.ts';

export async function push(place: Place, options: Checked<'push'>, signal: AbortSignal): Promise<SyncResult> {
  const project = projectAround(options.project);
  const request = { push: true, dryRun: options.dryRun, signal, say: place.options.say };
  const report = await syncCopy(place.machines, project, copyIn(place, options), request);
  return resultOf(report, report.conflicts.length === 0);
}

export async function pull(place: Place, options: Checked<'pull'>, signal: AbortSignal): Promise<SyncResult> {
  const { dryRun, force } = options;
  if (force) refuseAgent('a pull with force');
  const project = projectAround(options.project);
  const inProject = (path: string) => pathInProject(project, path, project.root);
  const [ours, theirs] = [options.ours?.map(inProject), options.theirs?.map(inProject)];
  const request = { pull: true, dryRun, force, ours, theirs, signal, say: place.options.say };
  const report = await syncCopy(place.machines, project, chooseCopy(project, copyIn(place, options)), request);
  return resultOf(report, report.conflicts.length + report.held.length === 0);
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
