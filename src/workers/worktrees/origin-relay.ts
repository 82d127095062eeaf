import { EnvhopError } from '../../base/error.ts';
import { SHA } from '../formats/names.ts';
import type { Git } from '../git.ts';
import { Origin, PLAIN_FETCH, PLAIN_PUSH, pushFailed } from '../origin.ts';
import type { FarGit } from './remote-git.ts';

/**
 * For a target that cannot push to origin. Its clone's origin is a bare repository beside it, and commits travel
 * between that and the real one over the link. So the target needs no network, and gets no credentials.
 */
export class Carrier {
  readonly standIn: string;
  readonly #origin: Origin;

  constructor(
    private readonly git: Git,
    private readonly far: FarGit,
  ) {
    this.standIn = `${far.folder}/.git/envhop-origin.git`;
    this.#origin = new Origin(git);
  }

  async setUp(): Promise<void> {
    const script = `git init --quiet --bare "$1"; git -C "$1" config receive.shallowUpdate true
git config remote.origin.url "$1"`;
    await this.far.script('Making a stand-in for origin', script, this.standIn);
  }

  /** Makes the stand-in agree with origin on these branches. */
  async carryIn(...branches: string[]): Promise<void> {
    const refspecs: string[] = [];
    for (const ref of branches.map((branch) => `refs/heads/${branch}`)) {
      const sha = await this.#origin.fetch(ref);
      if (sha) refspecs.push(`+${sha}:${ref}`);
    }
    if (refspecs.length > 0)
      await this.far.serve(this.git, ['push', '--quiet', ...PLAIN_PUSH, 'fd::3', ...refspecs], this.standIn);
  }

  /** Pushes one branch on to origin, unless it is still at `known`. Returns its sha. */
  async carryOut(branch: string, known: string | undefined): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    const sha = await this.far.script(
      'Reading the branch',
      'git -C "$1" rev-parse --verify --quiet "$2" || :',
      this.standIn,
      ref,
    );
    if (sha === '' || sha === known) return known;
    if (!SHA.test(sha)) throw new EnvhopError(`${this.far.machine.target.id} gave no sha for ${branch}.`);
    await this.far.serve(this.git, ['fetch', ...PLAIN_FETCH, 'fd::3', ref], this.standIn);
    const reply = await this.#origin.push(sha, branch);
    if (reply.status !== 0) throw pushFailed(branch, reply);
    return sha;
  }
}
