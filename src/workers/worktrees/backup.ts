// A container can vanish, and a lease ends by itself. So what a worker has there is also kept in this repository.
import type { Clone } from '../../machine/clones.ts';
import type { Git } from '../git.ts';
import { Origin, PLAIN_FETCH, PLAIN_PUSH } from '../origin.ts';
import { transferCommits } from './transfer.ts';

const IN_CLONE = 'refs/envhop/snapshot';

/** One commit with the uncommitted files, on top of the worker's own. */
export class Backup {
  readonly ref: string;

  constructor(
    private readonly git: Git,
    private readonly branch: string,
  ) {
    this.ref = `refs/envhop/workers/${branch}`;
  }

  commit(): Promise<string | undefined> {
    return this.git.commit(this.ref);
  }

  async take(clone: Clone): Promise<void> {
    if ((await clone.snapshot(IN_CLONE)) === (await this.commit())) return;
    await transferCommits(
      this.git,
      ['fetch', ...PLAIN_FETCH, 'fd::3', `+${IN_CLONE}:${this.ref}`],
      clone,
      clone.folder,
    );
  }

  /** Checks the branch out in a new clone. Returns false if there is no backup, or if `pushed` is newer. */
  async restore(clone: Clone, pushed: string | undefined): Promise<boolean> {
    const [snapshot, head] = [await this.commit(), await this.git.commit(`${this.ref}^`)];
    if (!snapshot || !head || (pushed && pushed !== head && (await this.git.isAncestor(head, pushed)))) return false;
    const push = ['push', '--quiet', ...PLAIN_PUSH, 'fd::3', `+${snapshot}:${IN_CLONE}`] as const;
    await transferCommits(this.git, push, clone, clone.folder);
    await clone.checkOut(this.branch, head);
    await clone.git('read-tree', '-u', '--reset', snapshot);
    await clone.git('reset', '--quiet');
    return true;
  }

  /** Removes it, unless it holds something that neither its branch nor `base` has at origin. Returns whether it stays. */
  async keepIfNeeded(base: string): Promise<boolean> {
    const { git, ref } = this;
    if (!(await this.commit())) return false;
    if ((await git.ask('diff-tree', '--quiet', `${ref}^`, ref)) === undefined) return true;
    for (const branch of [this.branch, base]) {
      const pushed = await new Origin(git).fetch(`refs/heads/${branch}`);
      if (!pushed || !(await git.isAncestor(`${ref}^`, pushed))) continue;
      await git.must('update-ref', '-d', ref);
      return false;
    }
    return true;
  }
}
