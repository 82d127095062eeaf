import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { inertOutput, lastLine } from '../../base/text.ts';
import { trace, traceDropped } from '../../base/trace.ts';
import { type Git, gitFailed, outsideGit } from '../git.ts';
import { signal, startOf } from '../processes.ts';
import { listWorktrees } from '../project.ts';
import { listOf, type Reason, reason } from './verdict.ts';

/** A throwaway checkout of the integration branch, in which a merge is tried. */
export class Trial {
  private constructor(private readonly git: Git) {}

  static async within<Result>(git: Git, base: string, work: (trial: Trial) => Promise<Result>): Promise<Result> {
    await removeAbandoned(git);
    const folder = realpathSync(mkdtempSync(join(tmpdir(), `envhop-land-${process.pid}-`)));
    try {
      await git.must('worktree', 'add', '--quiet', '--detach', folder, base);
      return await work(new Trial(git.at(folder)));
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

  /** Its output goes to stderr, which leaves stdout to the verdict. */
  async verify(command: string, stop: AbortSignal): Promise<Reason[]> {
    stop.throwIfAborted();
    trace('client', { program: 'sh' });
    const child = execa(command, {
      shell: 'sh',
      cwd: this.git.folder,
      env: outsideGit(),
      extendEnv: false,
      stdin: 'ignore',
      detached: true,
      buffer: false,
      reject: false,
    });
    let tail = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        tail = (tail + text).slice(-1000);
        process.stderr.write(inertOutput(text));
      });
    }
    const endGroup = () => child.pid && signal(-child.pid, 'SIGKILL');
    stop.addEventListener('abort', endGroup);
    // A server that the check left running would hold the pipes open.
    child.once('exit', () => {
      endGroup();
      setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), 1000).unref();
    });
    const { exitCode: code, signal: signalName } = await child;
    stop.removeEventListener('abort', endGroup);
    if (code === 0) return [];
    const ending = `\`${command}\` ended with ${signalName ?? `exit ${code}`} on the merge`;
    return [reason('verify', [ending, lastLine(tail)].filter(Boolean).join(': '))];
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
