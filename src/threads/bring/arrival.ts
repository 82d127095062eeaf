import { realpathSync } from 'node:fs';
import { posix, relative } from 'node:path';
import { EnvhopError, messageOf, reworded } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { findProject, type Project } from '../../workspace/project.ts';
import type { SyncReport } from '../../workspace/report.ts';
import type { PlaceWorkspace } from '../place.ts';

/** A project that has just been taken to a target. */
export interface Brought {
  readonly workspace: PlaceWorkspace;
  /** The folder of the copy that matches the local one. */
  readonly cwd: string;
  readonly notes: readonly string[];
}

/** The project around the conversation's own folder. Nothing that the model says can choose another. */
export function projectToBring(folder: string, target: Target): Project {
  if (isLocal(target))
    throw new EnvhopError('invalid-input', 'bring takes the project to another target. It is in local already.');
  return projectAround(folder);
}

export function projectAround(folder: string): Project {
  try {
    return findProject(folder);
  } catch (error) {
    throw reworded(error, `Cannot bring the project: ${messageOf(error)}`);
  }
}

/** `folders` are local, and the first that is in the project counts. */
export async function arriveIn(
  machine: Machine,
  { root }: Project,
  { folder }: SyncReport,
  folders: readonly string[],
): Promise<Brought> {
  const inner = folders.map((one) => pathInside(root, one)).find((path) => path !== undefined) ?? '';
  const workspace = { project: root, folder };
  if (inner === '') return { workspace, cwd: folder, notes: [] };
  try {
    return { workspace, cwd: await machine.resolveFolder(posix.join(folder, inner)), notes: [] };
  } catch (error) {
    if (machine.failure) throw error;
    return { workspace, cwd: folder, notes: [`The copy has no ${visibleLine(inner)}, which is empty or ignored.`] };
  }
}

/** `cwd` is what was asked for beside `bring`. */
export async function folderInCopy(brought: Brought, cwd: string | undefined, machine: Machine) {
  const folder = cwd === undefined ? brought.cwd : await machine.resolveFolder(cwd, brought.cwd);
  return { workspace: brought.workspace, cwd: folder, notes: [...brought.notes] };
}

function pathInside(root: string, folder: string): string | undefined {
  try {
    const path = relative(root, realpathSync(folder));
    return path === '..' || path.startsWith('../') ? undefined : path;
  } catch {
    // It has been removed since.
    return undefined;
  }
}
