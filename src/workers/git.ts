import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { plainLine } from '../base/text.ts';

export interface GitReply {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** git exports these to its hooks, and they would point a command at another repository than its folder's. */
const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

export const outsideGit = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.test(name)));

/** git in one folder of this machine. */
export class Git {
  constructor(
    readonly folder: string,
    /** As `KEY=VALUE`, for each command. */
    private readonly settings: readonly string[] = [],
  ) {}

  at(folder: string): Git {
    return new Git(folder, this.settings);
  }

  /** Returns what git printed, without the last newline. */
  async must(...args: string[]): Promise<string> {
    const reply = await this.run(args);
    if (reply.status !== 0) throw gitFailed(`git ${args[0]}`, reply);
    return reply.stdout.replace(/\n$/, '');
  }

  /** The same for a question, to which failure is the answer `undefined`. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { status, stdout } = await this.run(args);
    return status === 0 ? stdout.replace(/\n$/, '') : undefined;
  }

  commit(name: string): Promise<string | undefined> {
    return this.ask('rev-parse', '--verify', '--quiet', `${name}^{commit}`);
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.ask('merge-base', '--is-ancestor', older, newer)) !== undefined;
  }

  /** With `connect`, git has a socket as descriptor 3, which the remote `fd::3` names. */
  async run(args: readonly string[], connect?: (child: ChildProcess) => void): Promise<GitReply> {
    const options = ['-C', this.folder, ...this.settings.flatMap((setting) => ['-c', setting])];
    // Workers share this repository's refs, and one under refs/replace would change what a commit seems to hold.
    const child = spawn('git', ['--no-replace-objects', ...options, ...args], {
      env: outsideGit(),
      stdio: ['ignore', 'pipe', 'pipe', connect ? 'pipe' : 'ignore'],
    });
    connect?.(child);
    const read = async (stream: Readable | null) => (stream ? new TextDecoder().decode(await buffer(stream)) : '');
    try {
      const [stdout, stderr, [code]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, 'exit')]);
      return { status: code ?? 1, stdout, stderr };
    } catch (error) {
      throw new EnvhopError(hasCode(error, 'ENOENT') ? 'git is not installed.' : `git: ${messageOf(error)}`);
    }
  }
}

export function gitFailed(what: string, { stderr, stdout }: Omit<GitReply, 'status'>): EnvhopError {
  const lines = (stderr.trim() || stdout.trim()).split('\n').filter((line) => !line.startsWith('hint:'));
  return new EnvhopError(`${what} failed: ${plainLine(lines.join(' ').replace(/\s+/g, ' '), 600)}`);
}
