import { EnvhopError } from '../../base/error.ts';
import type { Brief } from '../formats/brief.ts';
import type { Ready } from '../formats/ready-line.ts';
import { RULES_FILE, type Rules } from '../formats/rules.ts';
import { SETTINGS_FILE, type WorkersTable } from '../formats/settings.ts';
import { Git } from '../git.ts';
import { Origin } from '../origin.ts';
import { findFiles } from '../prepare/copy.ts';
import type { Project } from '../project.ts';
import { allPaths, changedPaths, checkCopied, checkPaths } from './changes.ts';
import { reviewFence } from './fence.ts';
import { type Claim, checkRun, readHandoff } from './handoff-checks.ts';
import { checkBranch, checkPullRequest } from './head.ts';
import { lockLanding } from './lock.ts';
import { findPullRequest, type PullRequest } from './pull-request.ts';
import { readTerms } from './terms.ts';
import { type Check, Trial } from './trial.ts';
import { atOrigin, inRepository, type Upstream } from './upstream.ts';
import { notesOf, type Reason, reason, refused, type Verdict } from './verdict.ts';

export interface Request extends Check {
  readonly brief: Brief;
  /** Its pull request may also be `auto`. */
  readonly ready: Ready;
  /** The commit to land in place of the READY sha. */
  readonly rewritten: string | undefined;
  /** In place of the project's integration branch. */
  readonly base: string | undefined;
  /** Adds to the fence of `envhop.toml`. */
  readonly fence: readonly string[];
  /** Fenced paths that the owner lets this epic change. */
  readonly approved: readonly string[];
  /** `land PROFILE`, which also holds a mistyped fence to what it meant, and needs no origin. */
  readonly isByProfile: boolean;
  readonly refusesQuestions: boolean;
  readonly checkOnly: boolean;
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
const UNVERIFIED =
  "Warning: nothing verified this merge, so only the worker's word says that its check passed. " +
  'Set verify under [workers] in envhop.toml, or add --verify CMD.';

export async function land(project: Project, request: Request): Promise<Verdict> {
  const { brief, ready, rewritten, isByProfile } = request;
  const git = new Git(project.root, SETTINGS);
  const origin = new Origin(git);
  // With a remote of another name, the user would not expect a local branch to move.
  const isLocal = isByProfile && (await git.must('remote')) === '';
  if (!isLocal) await origin.require('Landing');
  const terms = await readTerms(git, isLocal ? undefined : origin, brief.branch, rewritten ?? ready.sha);
  const rules = { ...terms.rules, integrationBranch: request.base ?? terms.rules.integrationBranch };
  // The user's own checkout may be sparse, and so is not moved under the settings above.
  const upstream = isLocal ? inRepository(project.git) : atOrigin(origin);
  const landing = new Landing(git, upstream, rules, terms.table, request);
  for (const warning of terms.warnings) landing.warn(warning);
  if (request.checkOnly) return landing.run();
  const unlock = await lockLanding(project.commonDir, () => request.tell('Waiting for another landing.'), request.stop);
  return landing.run().finally(unlock);
}

class Landing {
  #claim: Claim;
  #url: string | undefined;
  readonly #warnings = new Set<string>();

  constructor(
    private readonly git: Git,
    private readonly upstream: Upstream,
    private readonly rules: Rules,
    private readonly table: WorkersTable,
    private readonly request: Request,
  ) {
    const { brief, ready, rewritten } = request;
    this.#claim = { ...brief, ...rules, sha: rewritten ?? ready.sha, isRewritten: rewritten !== undefined };
  }

  warn(warning: string): void {
    if (!this.#warnings.has(warning)) this.request.tell(warning);
    this.#warnings.add(warning);
  }

  async run(): Promise<Verdict> {
    const verdict = await this.#attempt();
    const into = { branch: this.rules.integrationBranch, remote: this.upstream.remote };
    return { ...verdict, into, warnings: [...this.#warnings] };
  }

  async #attempt(): Promise<Verdict> {
    const branch = this.rules.integrationBranch;
    let base = await this.#base();
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const { merge, ...verdict } = await this.#judge(base);
      this.request.stop.throwIfAborted();
      if (!merge || this.request.checkOnly) return verdict;
      const failure = await this.upstream.advance(branch, merge);
      const latest = failure ? await this.#base() : merge;
      // A push whose answer was lost may still have arrived.
      if (await this.git.isAncestor(merge, latest)) return { ...verdict, status: 'landed', merge };
      if (latest === base) throw failure;
      this.request.tell(`${branch} has moved, so the merge is made and checked again.`);
      base = latest;
    }
    throw new EnvhopError(
      'busy',
      `${branch} moved during each of ${MAX_ATTEMPTS} attempts. Nothing was pushed. Try again.`,
    );
  }

  async #base(): Promise<string> {
    const base = await this.upstream.head(this.rules.integrationBranch);
    if (base) return base;
    const advice = this.request.base ? "It is this worker's --base." : `Set integration_branch in ${RULES_FILE}.`;
    throw new EnvhopError(
      'not-found',
      `${this.upstream.name} has no branch ${this.rules.integrationBranch}. ${advice}`,
    );
  }

  async #judge(base: string): Promise<Verdict> {
    const { git } = this;
    const { sha } = this.#claim;
    const merged = (await git.isAncestor(sha, base)) ? (await readHandoff(git, this.#claim)).handoff : undefined;
    // Any old commit is merged too, so it must also be one that finished this epic.
    if (merged?.status === 'ready') return { status: 'already-landed', reasons: [], ...notesOf(merged) };
    const reasons = await this.#checkHead();
    if (!(await git.commit(sha))) return refused(reasons);

    const { handoff, reasons: handoffFaults } = await readHandoff(git, this.#claim);
    const notes = notesOf(handoff);
    const blocking = notes.questions.filter((question) => question.blocking && this.request.refusesQuestions);
    reasons.push(...handoffFaults, ...blocking.map(({ text }) => reason('question', text)));
    const fork = await git.ask('merge-base', base, sha);
    if (!fork) return { ...refused([...reasons, await this.#unrelated()]), ...notes };
    const changed = await changedPaths(git, fork, sha);
    reasons.push(...(await checkRun(git, this.#claim, handoff, changed)));
    return { ...(await Trial.within(git, base, (trial) => this.#try(trial, base, changed, reasons))), ...notes };
  }

  async #try(trial: Trial, base: string, changed: string[], reasons: Reason[]): Promise<Verdict> {
    const { verify = this.table.verify } = this.request;
    const { epic, sha, branch, givenBranch } = this.#claim;
    const message = `Merge ${epic} from ${givenBranch ?? branch}\n\nEPIC ${epic} READY ${sha} ${this.#url ?? 'pending'}`;
    const merge = await trial.merge(sha, message);
    if (typeof merge !== 'string') return refused([...reasons, ...(await this.#checkPaths(base, changed)), merge]);
    // The merge can reach further than the branch did, as when it follows a file that has been moved since.
    const merged = await changedPaths(this.git, base, merge);
    reasons.push(...(await this.#checkPaths(base, [...changed, ...merged])));
    // Setup and check run the branch's code, which a refused branch has not earned.
    if (reasons.length > 0) return refused(reasons);
    for (const file of [SETTINGS_FILE, RULES_FILE].filter((name) => merged.includes(name)))
      this.warn(`Warning: this epic changes ${file}, which decides how later epics are run and checked.`);
    if (verify === undefined) this.warn(UNVERIFIED);
    else reasons.push(...(await trial.verify(this.table, this.request)));
    return reasons.length > 0
      ? refused(reasons)
      : { status: 'landable', reasons, merge, verified: verify !== undefined };
  }

  async #checkPaths(base: string, changed: readonly string[]): Promise<Reason[]> {
    const { brief, approved, isByProfile } = this.request;
    const fence = [...this.table.fence, ...this.request.fence];
    const files = fence.length > 0 ? [...changed, ...(await allPaths(this.git, base))] : [];
    const { warnings, meant } = reviewFence(fence, files);
    for (const warning of warnings) this.warn(warning);
    const copied = await findFiles(this.git, this.table.copy, () => {});
    return [
      ...checkPaths(changed, brief.allowed, isByProfile ? [...fence, ...meant] : fence, approved),
      ...checkCopied(changed, copied, approved),
    ];
  }

  async #checkHead(): Promise<Reason[]> {
    const { epic, sha, branch } = this.#claim;
    const { ready, onPullRequest } = this.request;
    if (ready.pullRequest === undefined || !this.upstream.remote) return checkBranch(this.upstream, branch, sha);
    const found = await findPullRequest(this.git.folder, ready.pullRequest, epic);
    if ('code' in found) return [found];
    await onPullRequest(found);
    this.#claim = { ...this.#claim, givenBranch: found.headRefName };
    this.#url = found.url;
    return checkPullRequest(new Origin(this.git), found, sha, this.rules.integrationBranch);
  }

  async #unrelated(): Promise<Reason> {
    const message = `${this.#claim.sha} shares no history with ${this.rules.integrationBranch}.`;
    if ((await this.git.ask('rev-parse', '--is-shallow-repository')) !== 'true') return reason('base', message);
    throw new EnvhopError('unsupported', `In this shallow clone, ${message} Run \`git fetch --unshallow\`.`);
  }
}
