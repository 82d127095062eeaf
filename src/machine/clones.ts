// A git clone in a target. Fetching can take minutes, so each git command has streams of its own.
import { EnvhopError } from '../base/error.ts';
import type { Script } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { traceDropped } from '../base/trace.ts';
import type { Machine } from './machine.ts';
import type { Process, Result } from './programs.ts';
import CHECK_OUT from './sh/clones/check-out.sh';
import CLAIM_FOLDER from './sh/clones/claim-folder.sh';
import FIND_UNPUSHED from './sh/clones/find-unpushed.sh';
import IGNORE from './sh/clones/ignore.sh';
import INIT from './sh/clones/init.sh';
import INSTALL_HOOK from './sh/clones/install-hook.sh';
import PRE_PUSH from './sh/clones/pre-push.sh';
import PROBE_ORIGIN from './sh/clones/probe-origin.sh';
import REMOVE from './sh/clones/remove.sh';
import SNAPSHOT from './sh/clones/snapshot.sh';
import USE_BARE_ORIGIN from './sh/clones/use-bare-origin.sh';
import { standalone } from './sh/standalone.ts';

const [NO_GIT, NOT_EMPTY] = [3, 4];

/** What a pre-push hook allows, and what it says when it refuses. */
export interface PushRules {
  readonly branchPrefix: string;
  readonly integrationBranch: string;
  readonly refusals: Readonly<Record<'tag' | 'deletion' | 'force' | 'branch', string>>;
}

export class Clone {
  constructor(
    readonly machine: Machine,
    readonly folder: string,
  ) {}

  /** Takes an empty folder, which is made if need be: `wanted`, or else `usual` below the home. */
  static async claim(machine: Machine, wanted: string | undefined, usual: string): Promise<Clone> {
    const { id } = machine.target;
    const { status, stdout, stderr } = await machine.run({ script: CLAIM_FOLDER, args: [wanted ?? '', usual] });
    const folder = stdout.toString();
    if (status === 0) return new Clone(machine, await machine.resolveFolder(folder));
    if (status === NO_GIT) {
      throw new EnvhopError('missing-program', `A worker needs git, and ${id} has none. Install it there.`);
    }
    const cause = status === NOT_EMPTY ? 'it is not empty' : plainLine(stderr);
    throw new EnvhopError(
      status === NOT_EMPTY ? 'conflict' : 'failed',
      `Cannot use ${plainLine(folder)} in ${id}: ${cause}. Name another folder with --target-cwd.`,
    );
  }

  /** The author's name and address count only where the target has none of its own. */
  async init(originUrl: string, author: { name?: string | undefined; email?: string | undefined }): Promise<void> {
    await this.#run('git init', INIT, originUrl, author.name ?? '', author.email ?? '');
  }

  async exists(): Promise<boolean> {
    return (await this.machine.inspect(`${this.folder}/.git`)).kind === 'folder';
  }

  /** Returns what git prints, without the last newline. */
  async git(...args: string[]): Promise<string> {
    return this.#output(`git ${args[0]}`, await this.#git(args));
  }

  /** The same for a question, to which failure is the answer `undefined`. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { status, stdout } = await this.#git(args);
    return status === 0 ? stdout.toString().replace(/\n$/, '') : undefined;
  }

  /** Whether origin, as the target reaches it, has `ref` at `sha` and takes a push. Too slow an answer is a no. */
  async canPush(ref: string, sha: string, seconds: number): Promise<boolean> {
    const signal = AbortSignal.timeout(seconds * 1000);
    try {
      const { status, stdout } = await this.machine.runLong(
        { script: PROBE_ORIGIN, args: [this.folder, ref] },
        { signal },
      );
      return status === 0 && stdout.includes(sha);
    } catch (error) {
      if (!signal.aborted) throw error;
      traceDropped('asking origin from a target', error);
      return false;
    }
  }

  /** Makes a bare repository, which is the clone's origin from then on. */
  async useBareOrigin(repository: string): Promise<void> {
    await this.#run('Making a repository in place of origin', USE_BARE_ORIGIN, repository);
  }

  /** Starts git's server side for a repository there. Its streams carry the pack protocol. */
  serve(service: 'upload-pack' | 'receive-pack', repository: string): Promise<Process> {
    return this.machine.spawn(['git', service, repository]);
  }

  /** Fetches origin, and checks out a branch, which starts at `sha` if the clone lacks it. */
  async checkOut(branch: string, sha: string): Promise<void> {
    await this.#run('Checking out the branch', CHECK_OUT, branch, sha);
  }

  /** Installs a pre-push hook that needs only `sh` and git. */
  async guardPushes({ branchPrefix, integrationBranch, refusals }: PushRules): Promise<void> {
    const { tag, deletion, force, branch } = refusals;
    const hook = standalone(PRE_PUSH, [branchPrefix, integrationBranch, tag, deletion, force, branch]);
    await this.#run('Installing the pre-push guard', INSTALL_HOOK, hook);
  }

  /** Returns a commit on top of HEAD with the files as they are now, which `ref` then names. */
  async snapshot(ref = ''): Promise<string> {
    const sha = await this.#run('Recording the uncommitted files', SNAPSHOT, ref);
    if (/^[0-9a-f]{40}$/.test(sha)) return sha;
    throw new EnvhopError('bad-reply', `${this.machine.target.id} gave no sha for the uncommitted files.`);
  }

  /** Makes git ignore those of these untracked files and folders that it does not ignore yet. */
  async ignore(paths: readonly string[]): Promise<void> {
    const wanted = new Set(paths);
    const untracked = (await this.git('ls-files', '-z', '--others', '--exclude-standard')).split('\0');
    const patterns = untracked
      .filter((path) => wanted.has(path.replace(/\/$/, '')))
      .map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}\n`);
    if (patterns.length === 0) return;
    const command = { script: IGNORE, args: [this.folder] };
    this.#output('Ignoring the copied files', await this.machine.runLong(command, { input: patterns.join('') }));
  }

  async findUnpushed(): Promise<{ commits: boolean; stash: boolean }> {
    const found = await this.#run('git rev-list', FIND_UNPUSHED);
    return { commits: found.includes('commits'), stash: found.includes('stash') };
  }

  async remove(): Promise<void> {
    await this.#run('Removing the worktree', REMOVE);
  }

  #git(args: readonly string[]): Promise<Result> {
    return this.machine.runLong(['git', ...args], { cwd: this.folder, env: { GIT_TERMINAL_PROMPT: '0' } });
  }

  async #run(task: string, script: Script, ...args: string[]): Promise<string> {
    return this.#output(task, await this.machine.runLong({ script, args: [this.folder, ...args] }));
  }

  #output(task: string, { status, stdout, stderr }: Result): string {
    if (status === 0) return stdout.toString().replace(/\n$/, '');
    throw gitFailed(`${task} in ${this.machine.target.id}`, { stdout: stdout.toString(), stderr });
  }
}

export function gitFailed(task: string, { stderr, stdout }: { stdout: string; stderr: string }): EnvhopError {
  const lines = (stderr.trim() || stdout.trim()).split('\n').filter((line) => !line.startsWith('hint:'));
  return new EnvhopError('failed', `${task} failed: ${plainLine(lines.join(' ').replace(/\s+/g, ' '), 600)}`);
}
