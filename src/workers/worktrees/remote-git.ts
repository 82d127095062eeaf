import { Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { EnvhopError } from '../../base/error.ts';
import { tailOf } from '../../base/reader.ts';
import { finish } from '../../link/stream.ts';
import type { Machine } from '../../machine/machine.ts';
import { type Git, gitFailed } from '../git.ts';

/** git in one folder of a target. A clone can take minutes, so each command has a stream of its own. */
export class FarGit {
  constructor(
    readonly machine: Machine,
    readonly folder: string,
  ) {}

  /** Runs a script there, which ends at its first failure, and returns the last few kilobytes that it printed. */
  async script(what: string, script: string, ...args: string[]): Promise<string> {
    const reply = await finish(await this.#stream(script, args));
    if (reply.status !== 0) throw gitFailed(`${what} in ${this.machine.target.id}`, reply);
    return reply.stdout.replace(/\n$/, '');
  }

  /** The same for a question, whose answer is also no if it takes too long. */
  async ask(seconds: number, script: string, ...args: string[]): Promise<string | undefined> {
    const stream = await this.#stream(script, args);
    const timer = setTimeout(() => stream.kill('SIGTERM').catch(stream.destroy), seconds * 1000);
    const { status, stdout } = await finish(stream).finally(() => clearTimeout(timer));
    return status === 0 ? stdout : undefined;
  }

  /** Runs a fetch or a push here, whose remote `fd::3` is a repository there. */
  async serve(git: Git, args: ['fetch' | 'push', ...string[]], repository: string): Promise<void> {
    const service = args[0] === 'fetch' ? 'upload-pack' : 'receive-pack';
    const stream = await this.machine.link.stream('git "$@"', [service, repository]);
    const said = tailOf(stream.stderr);
    // What a target sends is checked before it is kept.
    const reply = await git.run(
      ['-c', 'protocol.fd.allow=always', '-c', 'fetch.fsckObjects=true', ...args],
      (child) => {
        const socket = child.stdio[3];
        if (!(socket instanceof Duplex)) throw new EnvhopError('git was started without its socket.');
        // git closes its side after the pack, and still waits for the verdict.
        socket.allowHalfOpen = true;
        socket.pipe(stream.stdin.on('error', () => {}));
        pipeline(Readable.from(stream.stdout.rest()), socket).catch(() => {});
      },
    );
    if (reply.status === 0) stream.stdin.end();
    else stream.destroy();
    const stderr = `${await said}\n${reply.stderr}`;
    if (reply.status !== 0) throw gitFailed(`Carrying commits over ${this.machine.target.id}`, { ...reply, stderr });
  }

  async #stream(script: string, args: readonly string[]) {
    const prefix = 'set -e; export GIT_TERMINAL_PROMPT=0; cd "$1"; shift';
    const stream = await this.machine.spawn(['sh', '-c', `${prefix}\n${script}`, 'sh', this.folder, ...args]);
    stream.stdin.end();
    return stream;
  }
}
