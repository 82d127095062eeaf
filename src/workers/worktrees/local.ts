import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import type { Git } from '../git.ts';
import type { Project } from '../project.ts';
import { folderOfOrigin, type Start, type Worktree } from './worktree.ts';

/** Not the whole git folder: its config and hooks are run by the coordinator, outside any sandbox. */
const SHARED_WRITES = ['objects', 'refs', 'logs', 'reftable', 'lfs', 'rr-cache'];

/** A linked worktree of the coordinator's repository. */
export class LocalWorktree implements Worktree {
  readonly route = 'push';
  readonly #git: Git;

  constructor(
    private readonly project: Project,
    readonly name: string,
  ) {
    this.#git = project.git.at(name);
  }

  /** Returns its own git folder. */
  async create({ branch, sha }: Start): Promise<string> {
    const { git } = this.project;
    if (existsSync(this.name) && readdirSync(this.name).length > 0) {
      throw new EnvhopError(
        'conflict',
        `${this.name} exists and is no worker's. Move it, or set CR_WORKTREES to another folder.`,
      );
    }
    const where = (await this.#has(branch)) ? [this.name, branch] : ['--no-track', '-b', branch, this.name, sha];
    await git.must('worktree', 'add', '--quiet', ...where);
    return this.git('rev-parse', '--absolute-git-dir');
  }

  exists = async (): Promise<boolean> => existsSync(join(this.name, '.git'));

  git = (...args: string[]): Promise<string> => this.#git.must(...args);

  async unsaved(): Promise<string | undefined> {
    const loose = await this.git('rev-list', '--max-count=1', 'HEAD', '--not', '--branches', '--remotes');
    return loose ? `commits on no branch, up to ${loose}` : undefined;
  }

  async gitFolders(): Promise<string[]> {
    const origin = folderOfOrigin((await this.#git.ask('remote', 'get-url', '--push', 'origin')) ?? '');
    return [
      await this.git('rev-parse', '--absolute-git-dir'),
      ...SHARED_WRITES.map((name) => join(this.project.commonDir, name)),
      ...(origin ? [resolve(this.name, origin)] : []),
    ].filter((folder) => existsSync(folder));
  }

  async switchTo({ branch, sha }: Start): Promise<void> {
    await this.git('switch', '--quiet', ...((await this.#has(branch)) ? [branch] : ['--no-track', '-c', branch, sha]));
  }

  async beforeTurn(): Promise<void> {}

  async deliver(): Promise<void> {}

  async remove(): Promise<void> {
    await this.project.git.at(this.project.mainRoot).must('worktree', 'remove', '--force', this.name);
  }

  #has(branch: string): Promise<string | undefined> {
    return this.project.git.commit(`refs/heads/${branch}`);
  }
}
