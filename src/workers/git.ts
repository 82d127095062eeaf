import { Duplex } from 'node:stream';
import { execa } from 'execa';
import { EnvhopError } from '../base/error.ts';
import { trace } from '../base/trace.ts';
import { gitFailed } from '../machine/clones.ts';

export { gitFailed };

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
  async run(args: readonly string[], connect?: (socket: Duplex) => void): Promise<GitReply> {
    const options = ['-C', this.folder, ...this.settings.flatMap((setting) => ['-c', setting])];
    trace('client', { program: 'git' });
    // Workers share this repository's refs, and one under refs/replace would change what a commit seems to hold.
    const child = execa('git', ['--no-replace-objects', ...options, ...args], {
      env: outsideGit(),
      extendEnv: false,
      stdio: ['ignore', 'pipe', 'pipe', connect ? 'pipe' : 'ignore'],
      buffer: { fd3: false },
      encoding: 'buffer',
      stripFinalNewline: false,
      reject: false,
    });
    const socket: unknown = child.stdio[3];
    if (connect && socket instanceof Duplex) {
      connect(socket);
      child.once('exit', () => socket.destroy());
    }
    const { exitCode, code, originalMessage, stdout, stderr } = await child;
    if (code === 'ENOENT') throw new EnvhopError('missing-program', 'git is not installed.');
    if (child.pid === undefined) throw new EnvhopError('failed', `git: ${originalMessage}`);
    const decoder = new TextDecoder();
    return { status: exitCode ?? 1, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
  }
}
