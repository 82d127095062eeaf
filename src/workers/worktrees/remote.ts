import { posix } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import type { Machine } from '../../machine/machine.ts';
import type { Coordinator } from '../coordinator.ts';
import { prePushScript } from '../guard/pre-push.ts';
import { Origin } from '../origin.ts';
import { type Worker, workersFolderName } from '../state/worker.ts';
import { Carrier } from './origin-relay.ts';
import { FarGit } from './remote-git.ts';
import { folderOfOrigin, type Start, type Worktree } from './worktree.ts';

const [NO_GIT, TAKEN] = [3, 4];
const CLAIM = `command -v git >/dev/null || exit ${NO_GIT}
case $1 in '') [ -w "$HOME" ] && set -- "$HOME/$2" || set -- "./$2" ;; '~/'*) set -- "$HOME\${1#?}" ;; /*) ;; *) set -- "./$1" ;; esac
printf %s "$1"; mkdir -p "$1" || exit; [ -z "$(ls -A "$1")" ] || exit ${TAKEN}`;

// The coordinator's name and address, where the target has none of its own.
const INIT = `git init --quiet; git remote add origin -- "$1"
[ -z "$2" ] || git config user.name >/dev/null || git config user.name "$2"
[ -z "$3" ] || git config user.email >/dev/null || git config user.email "$3"`;

// A dry run asks for the right to push, and sends nothing.
const PROBE = 'git ls-remote origin "$1"; git push --quiet --dry-run --no-verify origin :refs/heads/envhop-probe';
const PROBE_SECONDS = 20;

const SWITCH = `git fetch --quiet --no-tags origin
if git show-ref --quiet --verify "refs/heads/$1"; then git checkout --quiet "$1" --; else git checkout --quiet --no-track -b "$1" "$2"; fi`;

// Again on every turn, since a project's set-up may have pointed git at other hooks.
const GUARD = `mkdir -p .git/hooks; printf %s "$1" >.git/hooks/pre-push; chmod +x .git/hooks/pre-push
git config core.hooksPath "$PWD/.git/hooks"`;

const UNSAVED = `[ -z "$(git rev-list --max-count=1 --branches HEAD --not --remotes)" ] || echo 'commits that are not pushed'
[ -z "$(git stash list)" ] || echo 'a stash'`;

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
  const far = new FarGit(machine, await claimFolder(machine, folder, `${workersFolderName(project)}/${profile}`));
  try {
    const identity = await Promise.all(['user.name', 'user.email'].map((key) => project.git.ask('config', key)));
    await far.script('git init', INIT, url, ...identity.map((value) => value ?? ''));
    const ref = `refs/heads/${rules.integrationBranch}`;
    const [there, here] = await Promise.all([far.ask(PROBE_SECONDS, PROBE, ref), origin.head(ref)]);
    // The same address can mean another repository there.
    const carried = !here || !there?.includes(here);
    if (carried) await new Carrier(project.git, far).setUp();
    return { target: machine.target.id, worktree: far.folder, carried } satisfies Remote;
  } catch (error) {
    await removeFolder(far).catch(() => {});
    throw error;
  }
}

const withoutLogin = (url: string): string => url.replace(/^(https?:\/\/)[^/]*@/i, '$1');

async function claimFolder(machine: Machine, wanted: string | undefined, usual: string): Promise<string> {
  const { id } = machine.target;
  const { status, stdout, stderr } = await machine.link.run(CLAIM, [wanted ?? '', usual]);
  const folder = stdout.toString();
  if (status === NO_GIT) throw new EnvhopError(`A worker needs git, and ${id} has none. Install it there.`);
  if (status === 0) return machine.resolveFolder(folder);
  const cause = status === TAKEN ? 'it is not empty' : plainLine(stderr);
  throw new EnvhopError(`Cannot use ${plainLine(folder)} in ${id}: ${cause}. Name another folder with --target-cwd.`);
}

async function removeFolder({ machine, folder }: FarGit): Promise<void> {
  // The folder itself may be a mount point.
  const script = '[ -d "$1" ] || exit 0; cd "$1"; rm -rf ./* ./.[!.]* ./..?*; cd /; rmdir "$1" 2>/dev/null || :';
  await new FarGit(machine, '/').script('Removing the worktree', script, folder);
}

/** A clone in a target. */
export class RemoteWorktree implements Worktree {
  readonly name: string;
  readonly route;
  readonly #far: FarGit;
  readonly #carrier: Carrier | undefined;

  constructor(
    private readonly coordinator: Coordinator,
    private readonly worker: Worker,
    machine: Machine,
    { target, worktree, carried }: Remote,
  ) {
    this.name = `${target}:${worktree}`;
    this.route = carried ? ('carried' as const) : ('push' as const);
    this.#far = new FarGit(machine, worktree);
    this.#carrier = carried ? new Carrier(coordinator.project.git, this.#far) : undefined;
  }

  async exists(): Promise<boolean> {
    return (await this.#far.machine.link.run('[ -d "$1/.git" ]', [this.#far.folder])).status === 0;
  }

  git = (...args: string[]): Promise<string> => this.#far.script(`git ${args[0]}`, 'git "$@"', ...args);

  async unsaved(): Promise<string | undefined> {
    await this.deliver();
    return (await this.#far.script('git rev-list', UNSAVED)).replace('\n', ' and ') || undefined;
  }

  async gitFolders(): Promise<string[]> {
    const origin = this.#carrier ? undefined : folderOfOrigin(await this.git('remote', 'get-url', '--push', 'origin'));
    return ['.git', ...(origin ? [origin] : [])].map((path) => posix.resolve(this.#far.folder, path));
  }

  async switchTo({ branch, sha }: Start): Promise<void> {
    await this.deliver();
    await this.#carryIn(branch);
    await this.#far.script('Checking out the branch', SWITCH, branch, sha);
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
    await this.#carryIn(this.worker.branch).catch(warn);
  }

  async deliver(): Promise<void> {
    const { worker } = this;
    const sha = worker.branch && (await this.#carrier?.carryOut(worker.branch, worker.get('delivered')));
    if (sha) worker.set('delivered', sha);
  }

  remove = (): Promise<void> => removeFolder(this.#far);

  async #carryIn(branch: string): Promise<void> {
    await this.#carrier?.carryIn(this.coordinator.rules.integrationBranch, branch);
  }

  async #guard(): Promise<void> {
    await this.#far.script('Installing the pre-push guard', GUARD, prePushScript(this.coordinator.rules));
  }
}
