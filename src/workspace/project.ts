import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { stateFolder } from '../base/folders.ts';

/** A folder on this machine that can have copies in targets. */
export interface Project {
  /** Its real path. */
  readonly root: string;
  readonly isRepository: boolean;
  /** The name of its copy in the usual place. */
  readonly name: string;
  /** Where envhop keeps what it knows of it. */
  readonly stateFolder: string;
}

export const projectsFolder = (): string => join(stateFolder(), 'workspaces');

/** The repository around a folder; else the nearest folder that has an `envhop.toml` or a copy; else the folder itself. */
export function findProject(cwd: string): Project {
  const start = realpathSync(cwd);
  const home = existsSync(homedir()) ? realpathSync(homedir()) : homedir();
  const isTooWide = (folder: string) => folder === '/' || `${home}/`.startsWith(`${folder}/`);
  const folders = [];
  for (let folder = start; !isTooWide(folder); folder = dirname(folder)) folders.push(folder);
  if (folders.length === 0) {
    const what = start === home ? 'your home folder' : 'or holds your home folder';
    const reason = start === '/' ? '/ is no project' : `${start} is ${what}, and no project`;
    throw new EnvhopError('refused', `${reason}. Start in the folder that you want to take along.`);
  }
  const root =
    folders.find((folder) => existsSync(join(folder, '.git'))) ??
    folders.find((folder) => existsSync(join(folder, 'envhop.toml')) || existsSync(projectAt(folder).stateFolder));
  return projectAt(root ?? start);
}

/** Returns a path from the project's root. `base` is the real path of the folder that it was written for. */
export function pathInProject({ root }: Project, typed: string, base: string): string {
  const path = relative(root, resolve(base, typed));
  if (typed === '' || path === '..' || path.startsWith('../'))
    throw new EnvhopError('usage', `"${typed}" is not in the project.`);
  return path;
}

export function projectAt(root: string): Project {
  const digest = createHash('sha256').update(root).digest('hex');
  const name = `${
    basename(root)
      .replace(/[^\p{L}\p{N}_.-]+/gu, '-')
      .replace(/^[.-]+/, '')
      .slice(0, 60) || 'project'
  }-${digest.slice(0, 8)}`;
  return {
    root,
    isRepository: existsSync(join(root, '.git')),
    name,
    stateFolder: join(projectsFolder(), digest.slice(0, 16)),
  };
}
