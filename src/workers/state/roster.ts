import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { readText } from '../../config/read-text.ts';
import { PROFILE } from '../formats/names.ts';
import { PROTOCOL_STATE, type Project } from '../project.ts';
import { recordFile, recordsFolder } from './record.ts';
import { Worker } from './worker.ts';

/** With `onProblem`, a worker whose record cannot be read is left out. */
export function listWorkers(project: Project, onProblem?: (message: string) => void): Worker[] {
  const workers = [...stateFolders(project)].flatMap(([profile, folder]) => {
    try {
      return [load(project, profile, folder)];
    } catch (error) {
      if (!onProblem || !hasCode(error, 'unreadable-state')) throw error;
      onProblem(messageOf(error));
      return [];
    }
  });
  return workers.sort((a, b) => a.profile.localeCompare(b.profile));
}

export function findWorker(project: Project, profile: string): Worker | undefined {
  const folder = stateFolders(project).get(profile);
  return folder === undefined ? undefined : load(project, profile, folder);
}

export function requireWorker(project: Project, profile: string): Worker {
  const worker = findWorker(project, profile);
  if (worker) return worker;
  throw new EnvhopError(
    'not-found',
    `There is no worker ${profile}. Make one with \`envhop worker run ${profile} TASK --scope PATH\`.`,
  );
}

/** A record that cannot be read is an error only for the worker who is on this epic. */
export function cloudWorkerOf(project: Project, epic: string): Worker | undefined {
  for (const [profile, folder] of stateFolders(project)) {
    if (readText(join(folder, 'epic'))?.trim() === epic) load(project, profile, folder);
  }
  return listWorkers(project, dropError("reading a worker's record")).find(
    ({ record, epic: current }) => record.cloud && (record.cloud.tasks[epic] || current === epic),
  );
}

/** A worker that has no worktree on this machine keeps its state beside its record. */
function stateFolders({ commonDir }: Project): Map<string, string> {
  const inside = (parent: string) => (existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : []);
  const local = inside(join(commonDir, 'worktrees')).map((gitDir) => join(gitDir, PROTOCOL_STATE));
  const files = [...local, ...inside(recordsFolder(commonDir))].map(
    (folder) => [folder, join(folder, 'profile')] as const,
  );
  const named = files.map(([folder, file]) => [(existsSync(file) && readText(file)?.trim()) || '', folder] as const);
  return new Map(named.filter(([profile]) => PROFILE.test(profile)));
}

/** One that cr-worker made has no record, and is Claude Code's. */
const load = (project: Project, profile: string, folder: string): Worker =>
  new Worker(project, profile, folder, recordFile(project.commonDir, profile).read() ?? { runner: 'claude' });
