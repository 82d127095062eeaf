import { EnvhopError } from '../../base/error.ts';
import type { Clone } from '../../machine/clones.ts';
import { SHA } from '../formats/names.ts';
import type { Git } from '../git.ts';
import { Origin, PLAIN_FETCH, PLAIN_PUSH, pushFailed } from '../origin.ts';
import { transferCommits } from './transfer.ts';

/**
 * For a target that cannot push to origin. Its clone's origin is a bare repository beside it, and commits travel
 * between that and the real one over the link. So the target needs no network, and gets no credentials.
 */
export class OriginRelay {
  readonly #repository: string;
  readonly #origin: Origin;

  constructor(
    private readonly git: Git,
    private readonly clone: Clone,
  ) {
    this.#repository = `${clone.folder}/.git/envhop-origin.git`;
    this.#origin = new Origin(git);
  }

  setUp(): Promise<void> {
    return this.clone.useBareOrigin(this.#repository);
  }

  /** Makes the bare repository agree with origin on these branches. */
  async copyFromOrigin(...branches: string[]): Promise<void> {
    const refspecs: string[] = [];
    for (const ref of branches.map((branch) => `refs/heads/${branch}`)) {
      const sha = await this.#origin.fetch(ref);
      if (sha) refspecs.push(`+${sha}:${ref}`);
    }
    if (refspecs.length === 0) return;
    await transferCommits(
      this.git,
      ['push', '--quiet', ...PLAIN_PUSH, 'fd::3', ...refspecs],
      this.clone,
      this.#repository,
    );
  }

  /** Pushes one branch on to origin, unless it is still at `known`. Returns its sha. */
  async copyToOrigin(branch: string, known: string | undefined): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    const sha = await this.clone.ask('-C', this.#repository, 'rev-parse', '--verify', '--quiet', ref);
    if (!sha || sha === known) return known;
    if (!SHA.test(sha))
      throw new EnvhopError('bad-reply', `${this.clone.machine.target.id} gave no sha for ${branch}.`);
    await transferCommits(this.git, ['fetch', ...PLAIN_FETCH, 'fd::3', ref], this.clone, this.#repository);
    const reply = await this.#origin.push(sha, branch);
    if (reply.status !== 0) throw pushFailed(branch, reply);
    return sha;
  }
}
