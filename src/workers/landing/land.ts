import { EnvhopError } from '../../base/error.ts';
import type { Brief } from '../formats/brief.ts';
import type { Ready } from '../formats/ready-line.ts';
import { parseRules, RULES_FILE, type Rules, readRules } from '../formats/rules.ts';
import { Git } from '../git.ts';
import { Origin, pushFailed } from '../origin.ts';
import type { Project } from '../project.ts';
import { changedPaths, checkPaths } from './changes.ts';
import { type Claim, checkRun, readAt, readHandoff } from './handoff-checks.ts';
import { checkBranch, checkPullRequest } from './head.ts';
import { lockLanding } from './lock.ts';
import { findPullRequest, type PullRequest } from './pull-request.ts';
import { Trial } from './trial.ts';
import { type Reason, reason, refused, type Verdict } from './verdict.ts';

export interface Request {
  readonly brief: Brief;
  /** Its pull request may also be `auto`. */
  readonly ready: Ready;
  /** The commit to land in place of the READY sha. */
  readonly rewritten: string | undefined;
  readonly fence: readonly string[];
  readonly verify: string | undefined;
  readonly checkOnly: boolean;
  readonly stop: AbortSignal;
  tell(note: string): void;
  onPullRequest(found: PullRequest): Promise<void>;
}

/** A relative hooks path would run the branch's own files, and the rest would change what the merge holds. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.sparseCheckout=false',
  'rerere.enabled=false',
  'pull.twohead=recursive',
];
const MAX_ATTEMPTS = 5;

export async function land(project: Project, request: Request): Promise<Verdict> {
  const git = new Git(project.root, SETTINGS);
  const origin = new Origin(git);
  await origin.require('Landing');
  const landing = new Landing(git, origin, await coordinatorsRules(git, origin, request), request);
  if (request.checkOnly) return landing.run();
  const unlock = await lockLanding(project.commonDir, () => request.tell('Waiting for another landing.'), request.stop);
  return landing.run().finally(unlock);
}

/** A coordinator who is reading the epic has its files checked out, and then origin's default branch decides. */
async function coordinatorsRules(git: Git, origin: Origin, { brief, ready, rewritten }: Request): Promise<Rules> {
  const isOnEpic =
    (await git.ask('branch', '--show-current')) === brief.branch ||
    (await git.commit('HEAD')) === (rewritten ?? ready.sha);
  if (!isOnEpic) return readRules(git.folder);
  const head = await origin.fetch('HEAD');
  return parseRules(head && (await readAt(git, head, RULES_FILE)));
}

class Landing {
  #claim: Claim;
  #url: string | undefined;

  constructor(
    private readonly git: Git,
    private readonly origin: Origin,
    private readonly rules: Rules,
    private readonly request: Request,
  ) {
    const { brief, ready, rewritten } = request;
    this.#claim = { ...brief, ...rules, sha: rewritten ?? ready.sha, isRewritten: rewritten !== undefined };
  }

  async run(): Promise<Verdict> {
    const branch = this.rules.integrationBranch;
    let base = await this.#base();
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const { merge, ...verdict } = await this.#judge(base);
      this.request.stop.throwIfAborted();
      if (!merge || this.request.checkOnly) return verdict;
      const reply = await this.origin.push(merge, branch);
      const latest = reply.status === 0 ? merge : await this.#base();
      // A push whose answer was lost may still have arrived.
      if (await this.git.isAncestor(merge, latest)) return { status: 'landed', reasons: [], merge };
      if (latest === base) throw pushFailed(branch, reply);
      this.request.tell(`${branch} has moved, so the merge is made and checked again.`);
      base = latest;
    }
    throw new EnvhopError(
      'busy',
      `${branch} moved during each of ${MAX_ATTEMPTS} attempts. Nothing was pushed. Try again.`,
    );
  }

  async #base(): Promise<string> {
    const base = await this.origin.fetch(`refs/heads/${this.rules.integrationBranch}`);
    if (base) return base;
    throw new EnvhopError(
      'not-found',
      `origin has no branch ${this.rules.integrationBranch}. Set integration_branch in ${RULES_FILE}.`,
    );
  }

  async #judge(base: string): Promise<Verdict> {
    const { git } = this;
    const { sha } = this.#claim;
    const isMerged = await git.isAncestor(sha, base);
    // Any old commit is merged too, so it must also be one that finished this epic.
    if (isMerged && (await readHandoff(git, this.#claim)).handoff?.status === 'ready') {
      return { status: 'already-landed', reasons: [] };
    }
    const reasons = await this.#checkHead();
    if (!(await git.commit(sha))) return refused(reasons);

    const { handoff, reasons: handoffFaults } = await readHandoff(git, this.#claim);
    reasons.push(...handoffFaults);
    const fork = await git.ask('merge-base', base, sha);
    if (!fork) return refused([...reasons, await this.#unrelated()]);
    const changed = await changedPaths(git, fork, sha);
    reasons.push(...(await checkRun(git, this.#claim, handoff, changed)));
    return Trial.within(git, base, (trial) => this.#try(trial, base, changed, reasons));
  }

  async #try(trial: Trial, base: string, changed: string[], reasons: Reason[]): Promise<Verdict> {
    const { brief, fence, verify, stop } = this.request;
    const { epic, sha, branch, givenBranch } = this.#claim;
    const message = `Merge ${epic} from ${givenBranch ?? branch}\n\nEPIC ${epic} READY ${sha} ${this.#url ?? 'pending'}`;
    const merge = await trial.merge(sha, message);
    if (typeof merge !== 'string') return refused([...reasons, ...checkPaths(changed, brief.allowed, fence), merge]);
    // The merge can reach further than the branch did, as when it follows a file that has been moved since.
    const merged = await changedPaths(this.git, base, merge);
    reasons.push(...checkPaths([...changed, ...merged], brief.allowed, fence));
    // The check runs the branch's code, which a refused branch has not earned.
    if (verify !== undefined && reasons.length === 0) reasons.push(...(await trial.verify(verify, stop)));
    return reasons.length > 0 ? refused(reasons) : { status: 'landable', reasons, merge };
  }

  async #checkHead(): Promise<Reason[]> {
    const { epic, sha, branch } = this.#claim;
    const { ready, onPullRequest } = this.request;
    if (ready.pullRequest === undefined) return checkBranch(this.origin, branch, sha);
    const found = await findPullRequest(this.git.folder, ready.pullRequest, epic);
    if ('code' in found) return [found];
    await onPullRequest(found);
    this.#claim = { ...this.#claim, givenBranch: found.headRefName };
    this.#url = found.url;
    return checkPullRequest(this.origin, found, sha, this.rules.integrationBranch);
  }

  async #unrelated(): Promise<Reason> {
    const message = `${this.#claim.sha} shares no history with ${this.rules.integrationBranch}.`;
    if ((await this.git.ask('rev-parse', '--is-shallow-repository')) !== 'true') return reason('base', message);
    throw new EnvhopError('unsupported', `In this shallow clone, ${message} Run \`git fetch --unshallow\`.`);
  }
}
