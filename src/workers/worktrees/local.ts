import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { LOCAL } from '../../hops/target.ts';
import { Clone } from '../../machine/clones.ts';
import type { Coordinator } from '../coordinator.ts';
import type { Git } from '../git.ts';
import { Origin } from '../origin.ts';
import type { Project } from '../project.ts';
import { folderOfOrigin, type Start, type Worktree } from './worktree.ts';

/** Not the whole git folder: its config and hooks are run by the coordinator, outside any sandbox. */
const SHARED_WRITES = ['objects', 'refs', 'logs', 'reftable', 'lfs', 'rr-cache'];

/** A linked worktree of the coordinator's repository. */
export class LocalWorktree implements Worktree {
  readonly #git: Git;
  readonly #project: Project;

  private constructor(
    private readonly coordinator: Coordinator,
    readonly name: string,
    private readonly gitDir: string,
    readonly route: 'push' | 'local',
  ) {
    this.#project = coordinator.project;
    this.#git = this.#project.git.at(name);
  }

  static async at(coordinator: Coordinator, folder: string, gitDir: string): Promise<LocalWorktree> {
    const hasOrigin = await new Origin(coordinator.project.git).url();
    return new LocalWorktree(coordinator, folder, gitDir, hasOrigin ? 'push' : 'local');
  }

  /** Returns the new worktree's own git folder. */
  static async create({ git }: Project, folder: string, { branch, sha }: Start): Promise<string> {
    requireEmpty(folder, 'Move it, or set CR_WORKTREES to another folder.');
    const where = (await git.commit(`refs/heads/${branch}`))
      ? [folder, branch]
      : ['--no-track', '-b', branch, folder, sha];
    await git.must('worktree', 'add', '--quiet', ...where);
    return git.at(folder).must('rev-parse', '--absolute-git-dir');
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
      this.gitDir,
      ...SHARED_WRITES.map((name) => join(this.#project.commonDir, name)),
      ...(origin ? [resolve(this.name, origin)] : []),
    ].filter((folder) => existsSync(folder));
  }

  async switchTo({ branch, sha }: Start): Promise<void> {
    await this.git('switch', '--quiet', ...((await this.#has(branch)) ? [branch] : ['--no-track', '-c', branch, sha]));
  }

  async beforeTurn(): Promise<void> {}

  async deliver(): Promise<void> {}

  snapshot = (): Promise<string> => new Clone(this.coordinator.machines.to(LOCAL), this.name).snapshot();

  async backUp(): Promise<void> {}

  /** Its git folder, which holds the worker's state too, still has the index. */
  async restore(): Promise<string> {
    requireEmpty(this.name, 'Move it, and try again.');
    mkdirSync(this.name, { recursive: true });
    writeFileSync(join(this.name, '.git'), `gitdir: ${this.gitDir}\n`);
    await this.git('checkout-index', '--all', '--index');
    return 'what the worker had committed or staged';
  }

  async remove(): Promise<void> {
    await this.#project.git.at(this.#project.mainRoot).must('worktree', 'remove', '--force', this.name);
  }

  #has(branch: string): Promise<string | undefined> {
    return this.#project.git.commit(`refs/heads/${branch}`);
  }
}

function requireEmpty(folder: string, advice: string): void {
  if (existsSync(folder) && readdirSync(folder).length > 0)
    throw new EnvhopError('conflict', `${folder} exists and is no worker's. ${advice}`);
}
