// Where the epic's branch and the integration branch are: at origin, or here in a repository that has no remote.
import type { EnvhopError } from '../../base/error.ts';
import { type Git, gitFailed } from '../git.ts';
import { type Origin, PLAIN_FETCH, pushFailed } from '../origin.ts';
import { checkoutOf } from '../project.ts';

export interface Upstream {
  readonly remote: 'origin' | null;
  /** As the subject of a sentence. */
  readonly name: string;
  /** Returns the branch's commit, which is then in this repository. */
  head(branch: string): Promise<string | undefined>;
  /** Moves a branch forward, never by force. Returns why that failed, if it did. */
  advance(branch: string, sha: string): Promise<EnvhopError | undefined>;
}

export const atOrigin = (origin: Origin): Upstream => ({
  remote: 'origin',
  name: 'origin',
  head: (branch) => origin.fetch(`refs/heads/${branch}`),
  async advance(branch, sha) {
    const reply = await origin.push(sha, branch);
    return reply.status === 0 ? undefined : pushFailed(branch, reply);
  },
});

/** git refuses a fast-forward that would overwrite uncommitted work, and one of a branch that is being rebased. */
export const inRepository = (git: Git): Upstream => ({
  remote: null,
  name: 'This repository',
  head: (branch) => git.commit(`refs/heads/${branch}`),
  async advance(branch, sha) {
    const folder = await checkoutOf(git, branch);
    const reply = await (folder
      ? git.at(folder).run(['merge', '--ff-only', '--quiet', '--no-autostash', '--no-overwrite-ignore', sha])
      : git.run(['fetch', ...PLAIN_FETCH, '.', `${sha}:refs/heads/${branch}`]));
    return reply.status === 0 ? undefined : gitFailed(`Moving ${branch}${folder ? ` in ${folder}` : ''}`, reply);
  },
});
