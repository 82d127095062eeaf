import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { Git, gitFailed } from './git.ts';

/** The coordinator's repository. */
export interface Project {
  /** The checkout whose `control-room.json` counts. Never a worker's. */
  readonly root: string;
  /** The checkout that the linked worktrees belong to. */
  readonly mainRoot: string;
  readonly commonDir: string;
  readonly git: Git;
}

export const PROTOCOL_STATE = 'cr-worker';

export async function findProject(): Promise<Project> {
  const here = new Git(process.cwd());
  const reply = await here.run(['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-common-dir']);
  const [top, gitDir, common] = reply.stdout.split('\n');
  if (reply.status !== 0 || !top || !gitDir || !common) {
    throw new EnvhopError('not-found', `Run this in a checkout of the project. ${gitFailed('git', reply).message}`);
  }
  const commonDir = resolve(common);
  const mainRoot = gitDir === commonDir ? top : ((await listWorktrees(here))[0] ?? top);
  const root = existsSync(join(gitDir, PROTOCOL_STATE)) ? mainRoot : top;
  return { root, mainRoot, commonDir, git: new Git(root) };
}

export async function listWorktrees(git: Git): Promise<string[]> {
  return (await git.must('worktree', 'list', '--porcelain')).match(/(?<=^worktree ).*/gm) ?? [];
}

/** The worktree that is on this branch, if there is one. */
export async function checkoutOf(git: Git, branch: string): Promise<string | undefined> {
  const entries = (await git.must('worktree', 'list', '--porcelain')).split('\n\n').map((entry) => entry.split('\n'));
  return entries.find((lines) => lines.includes(`branch refs/heads/${branch}`))?.[0]?.slice('worktree '.length);
}
