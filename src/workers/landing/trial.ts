import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { plainLine } from '../../base/text.ts';
import { traceDropped } from '../../base/trace.ts';
import type { WorkersTable } from '../formats/settings.ts';
import { type Git, gitFailed } from '../git.ts';
import { copyHere, findFiles } from '../prepare/copy.ts';
import { runHere, stoppingAtFailure } from '../prepare/script.ts';
import { startOf } from '../processes.ts';
import { listWorktrees } from '../project.ts';
import { listOf, type Reason, reason } from './verdict.ts';

export interface Check {
  /** In place of the one of `envhop.toml`. */
  readonly verify: string | undefined;
  readonly stop: AbortSignal;
  tell(note: string): void;
}

/** A throwaway checkout of the integration branch, in which a merge is tried. */
export class Trial {
  private constructor(
    /** In the user's checkout. */
    private readonly own: Git,
    private readonly git: Git,
  ) {}

  static async within<Result>(git: Git, base: string, work: (trial: Trial) => Promise<Result>): Promise<Result> {
    await removeAbandoned(git);
    const folder = realpathSync(mkdtempSync(join(tmpdir(), `envhop-land-${process.pid}-`)));
    try {
      await git.must('worktree', 'add', '--quiet', '--detach', folder, base);
      return await work(new Trial(git, git.at(folder)));
    } finally {
      await remove(git, folder);
    }
  }

  /** Returns the merge's sha. */
  async merge(sha: string, message: string): Promise<string | Reason> {
    const reply = await this.git.run(['merge', '--no-ff', '--no-edit', '--no-stat', '--message', message, sha]);
    if (reply.status === 0) return this.git.must('rev-parse', 'HEAD');
    const paths = (await this.git.must('diff', '--name-only', '-z', '--diff-filter=U')).split('\0').filter(Boolean);
    if (paths.length === 0) throw gitFailed('The merge', reply);
    return reason('conflict', `The merge conflicts in ${listOf(paths)}. Have the worker merge, and check again.`);
  }

  /** Prepares the checkout as a worker's is, and runs the check on it. One that is given runs as it was typed. */
  async verify(table: WorkersTable, { verify: given, stop, tell }: Check) {
    const { folder } = this.git;
    await copyHere(this.own, await findFiles(this.own, table.copy, tell), folder);
    for (const step of ['setup', 'verify'] as const) {
      const typed = step === 'verify' ? given : undefined;
      const script = typed ?? table[step];
      if (script === undefined) continue;
      tell(`Running ${step} on the merge: ${plainLine(script)}`);
      const failure = await runHere(typed ?? stoppingAtFailure(script), { folder, stop });
      if (!failure) continue;
      const ending = `\`${script}\` ended with ${failure.ending} on the merge`;
      return [{ ...reason(step, [ending, failure.lastLine].filter(Boolean).join(': ')), output: failure.output }];
    }
    return [];
  }
}

/** What a landing that was killed left behind. */
async function removeAbandoned(git: Git): Promise<void> {
  for (const folder of await listWorktrees(git)) {
    const pid = /\/envhop-land-(\d+)-\w{6}$/.exec(folder)?.[1];
    if (pid && !startOf(Number(pid))) await remove(git, folder);
  }
}

async function remove(git: Git, folder: string): Promise<void> {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    // A check may leave files that cannot be deleted. That changes no verdict.
    traceDropped('removing a trial merge', error);
  }
  await git.ask('worktree', 'remove', '--force', '--force', folder);
}
