import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../base/error.ts';
import { type Git, type GitReply, gitFailed } from './git.ts';

const RETRY_MS = [500, 2000];

/** The project's remote, read as it is now and never through the refs that workers can write. */
export class Origin {
  constructor(private readonly git: Git) {}

  url(): Promise<string | undefined> {
    return this.git.ask('remote', 'get-url', 'origin');
  }

  async require(purpose: string): Promise<string> {
    const url = await this.url();
    if (url) return url;
    throw new EnvhopError(
      'not-found',
      `${purpose} needs a remote named origin. Add one with \`git remote add origin URL\`.`,
    );
  }

  async head(ref: string): Promise<string | undefined> {
    const lines = (await this.#must(['ls-remote', 'origin', ref])).split('\n').map((line) => line.split('\t'));
    return lines.find(([, name]) => name === ref)?.[0];
  }

  /** Returns the ref's commit, fetched if need be. No ref here changes, so any number can run at once. */
  async fetch(ref: string): Promise<string | undefined> {
    const sha = await this.head(ref);
    if (!sha || (await this.git.ask('rev-list', '--quiet', '--objects', sha, '--not', '--all')) !== undefined)
      return sha;
    await this.#must(['fetch', ...PLAIN_FETCH, '--refmap=', 'origin', ref]);
    return sha;
  }

  /** Never by force. The commit is not the checkout's, so the checkout's pre-push hook has no say. */
  push(sha: string, branch: string): Promise<GitReply> {
    return this.#retrying(['push', ...PLAIN_PUSH, '--porcelain', 'origin', `${sha}:refs/heads/${branch}`]);
  }

  /** Only if the branch is still at `sha`. */
  async delete(branch: string, sha: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    const lease = `--force-with-lease=${ref}:${sha}`;
    const reply = await this.#retrying(['push', ...PLAIN_PUSH, '--porcelain', lease, 'origin', `:${ref}`]);
    if (reply.status !== 0) throw gitFailed('Deleting it at origin', reply);
  }

  async #must(args: string[]): Promise<string> {
    const reply = await this.#retrying(args);
    if (reply.status !== 0) throw gitFailed('Reading origin', reply);
    return reply.stdout;
  }

  async #retrying(args: string[]): Promise<GitReply> {
    for (const pause of RETRY_MS) {
      const reply = await this.git.run(args);
      if (reply.status === 0 || /^!\t/m.test(reply.stdout) || REFUSED_LOGIN.test(reply.stderr)) return reply;
      await sleep(pause);
    }
    return this.git.run(args);
  }
}

const REFUSED_LOGIN = /denied|authentication|could not read (username|password)|\b40[13]\b/i;

/** Whatever git is configured to add, these move only the refs that are named. */
export const PLAIN_FETCH = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
export const PLAIN_PUSH = ['--no-verify', '--no-follow-tags', '--recurse-submodules=no'];

export function pushFailed(branch: string, { stdout, stderr }: GitReply): EnvhopError {
  const verdict = /^!\t.*\t(.*)/m.exec(stdout)?.[1] ?? '';
  return gitFailed(`Pushing ${branch} to origin`, { stdout, stderr: `${verdict}\n${stderr}` });
}
