import { posix } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { Clone } from '../../machine/clones.ts';
import type { Machine } from '../../machine/machine.ts';
import type { Coordinator } from '../coordinator.ts';
import { pushRulesOf } from '../guard/pre-push.ts';
import { Origin } from '../origin.ts';
import { type Worker, workersFolderName } from '../state/worker.ts';
import { Backup } from './backup.ts';
import { OriginRelay } from './origin-relay.ts';
import { folderOfOrigin, type Start, type Worktree } from './worktree.ts';

const PROBE_SECONDS = 20;

type Remote = NonNullable<Worker['record']['remote']>;

/** Makes an empty clone in the target, and finds out whether it can push to origin by itself. */
export async function createRemote(
  coordinator: Coordinator,
  machine: Machine,
  profile: string,
  folder: string | undefined,
) {
  const { project, rules } = coordinator;
  const origin = new Origin(project.git);
  const url = withoutLogin(await origin.require('A worker in a target'));
  const clone = await Clone.claim(machine, folder, `${workersFolderName(project)}/${profile}`);
  try {
    const ref = `refs/heads/${rules.integrationBranch}`;
    const setting = (key: string) => project.git.ask('config', key);
    const [name, email, head] = await Promise.all([setting('user.name'), setting('user.email'), origin.head(ref)]);
    await clone.init(url, { name, email });
    // The same address can mean another repository there.
    const carried = !head || !(await clone.canPush(ref, head, PROBE_SECONDS));
    if (carried) await new OriginRelay(project.git, clone).setUp();
    return { target: machine.target.id, worktree: clone.folder, carried } satisfies Remote;
  } catch (error) {
    await clone.remove().catch(dropError('removing a half-made clone'));
    throw error;
  }
}

const withoutLogin = (url: string): string => url.replace(/^(https?:\/\/)[^/]*@/i, '$1');

/** A clone in a target. */
export class RemoteWorktree implements Worktree {
  readonly name: string;
  readonly route;
  readonly #clone: Clone;
  readonly #relay: OriginRelay | undefined;

  constructor(
    private readonly coordinator: Coordinator,
    private readonly worker: Worker,
    machine: Machine,
    { target, worktree, carried }: Remote,
  ) {
    this.name = `${target}:${worktree}`;
    this.route = carried ? ('carried' as const) : ('push' as const);
    this.#clone = new Clone(machine, worktree);
    this.#relay = carried ? new OriginRelay(coordinator.project.git, this.#clone) : undefined;
  }

  exists = (): Promise<boolean> => this.#clone.exists();

  git = (...args: string[]): Promise<string> => this.#clone.git(...args);

  async unsaved(): Promise<string | undefined> {
    await this.deliver();
    const { commits, stash } = await this.#clone.findUnpushed();
    return [commits && 'commits that are not pushed', stash && 'a stash'].filter(Boolean).join(' and ') || undefined;
  }

  async gitFolders(): Promise<string[]> {
    const origin = this.#relay ? undefined : folderOfOrigin(await this.git('remote', 'get-url', '--push', 'origin'));
    return ['.git', ...(origin ? [origin] : [])].map((path) => posix.resolve(this.#clone.folder, path));
  }

  async switchTo({ branch, sha }: Start): Promise<void> {
    await this.deliver();
    await this.#refresh(branch);
    await this.#clone.checkOut(branch, sha);
    await this.#guard();
  }

  async beforeTurn(): Promise<void> {
    await this.#guard();
    // A turn is of use without origin too, and may be what mends a push that was refused.
    const warn = (error: unknown) => {
      if (!(error instanceof EnvhopError)) throw error;
      this.coordinator.tell(error.message);
    };
    await this.deliver().catch(warn);
    await this.#refresh(this.worker.branch).catch(warn);
  }

  async deliver(): Promise<void> {
    const { worker } = this;
    const sha = worker.branch && (await this.#relay?.copyToOrigin(worker.branch, worker.get('delivered')));
    if (sha) worker.set('delivered', sha);
  }

  snapshot = (): Promise<string> => this.#clone.snapshot();

  async backUp(): Promise<void> {
    const { worker, coordinator } = this;
    const isLasting = !worker.record.lease && this.#clone.machine.target.hops.every((hop) => hop.entersAccount);
    if (!isLasting) await new Backup(coordinator.project.git, worker.branch).take(this.#clone);
  }

  async restore(): Promise<string> {
    const { project, rules } = this.coordinator;
    const { branch } = this.worker;
    const origin = new Origin(project.git);
    const pushed = await origin.fetch(`refs/heads/${branch}`);
    await this.#refresh(branch);
    const hasBackup = await new Backup(project.git, branch).restore(this.#clone, pushed);
    if (!hasBackup) await this.#clone.checkOut(branch, pushed ?? `origin/${rules.integrationBranch}`);
    await this.#guard();
    if (hasBackup) return "the worker's commits and uncommitted files, from the copy on this machine";
    return pushed ? 'what the worker had pushed' : `${rules.integrationBranch}, since the worker had pushed nothing`;
  }

  remove = (): Promise<void> => this.#clone.remove();

  async #refresh(branch: string): Promise<void> {
    await this.#relay?.copyFromOrigin(this.coordinator.rules.integrationBranch, branch);
  }

  /** Again on every turn, since a project's set-up may have pointed git at other hooks. */
  async #guard(): Promise<void> {
    await this.#clone.guardPushes(pushRulesOf(this.coordinator.rules));
  }
}
