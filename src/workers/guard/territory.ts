// Which checkout and which branch are the worker's own.
import { existsSync, readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { parseRules } from '../formats/rules.ts';
import { Denial } from './denial.ts';
import { type Context, Repository } from './repository.ts';
import { localView } from './view.ts';
import type { WorkerSettings } from './worker-settings.ts';

export interface Territory {
  readonly worktree: string;
  /** Unknown for a worker that no coordinator's tool set up. */
  readonly branch: string | undefined;
  /** Its refs, stash and configuration are other checkouts' too. A clone in a target has its own. */
  readonly isShared: boolean;
}

/**
 * - `own`: the worker's worktree.
 * - `foreign`: another checkout of the project, or its origin.
 * - `apart`: a repository that is no part of the project, such as a test's or a submodule.
 * - `none`: no repository is there yet.
 */
export type Place = 'own' | 'foreign' | 'apart' | 'none' | 'unknown';

const repositoryAt = (context: Context, folder: string) =>
  new Repository(context, { route: [], block: '' }, ['-C', folder]);

const commonDirOf = (gitDir: string): string => gitDir.replace(/\/worktrees\/[^/]+$/, '');

/** `undefined` for an agent that is no worker, such as a coordinator who shares the project's hook. */
export async function findTerritory(context: Context, worker: WorkerSettings | undefined, cwd: string) {
  const { own, remote } = worker ?? {};
  if (own) return { ...own, isShared: !remote } satisfies Territory;
  if (remote) return { worktree: remote.worktree, branch: undefined, isShared: false } satisfies Territory;
  const here = repositoryAt(context, cwd);
  // A broken configuration denies only pushes and bases.
  const { profileVariable } = await here.rules().catch(() => parseRules(undefined));
  const profile = process.env[profileVariable];
  const gitDir = await here.gitDir();
  const assigned = gitDir === undefined ? undefined : await findAssigned(gitDir, profile);
  if (assigned || !(profile || worker)) return assigned;
  return { worktree: (await here.root()) ?? cwd, branch: undefined, isShared: true } satisfies Territory;
}

/** By the protocol's state: the worktree of this profile, or with no profile this one, if it is a worker's. */
async function findAssigned(gitDir: string, profile: string | undefined): Promise<Territory | undefined> {
  const all = `${commonDirOf(gitDir)}/worktrees`;
  const candidates = profile && existsSync(all) ? readdirSync(all).map((name) => `${all}/${name}`) : [gitDir];
  for (const each of candidates) {
    const read = async (name: string) => (await localView.read(`${each}/${name}`))?.trim();
    const [owner, pointer] = [await read('cr-worker/profile'), await read('gitdir')];
    if (!owner || !pointer || owner !== (profile || owner)) continue;
    const worktree = posix.dirname(posix.resolve(each, pointer));
    return { worktree, branch: await read('cr-worker/branch'), isShared: true };
  }
  return undefined;
}

export async function placeOf(repository: Repository, territory: Territory, context: Context): Promise<Place> {
  if (repository.isAt(territory.worktree)) return 'own';
  if (!repository.isReadable) return 'unknown';
  const theirs = await repository.gitDir();
  if (theirs === undefined) return 'none';
  const own = repositoryAt(context, territory.worktree);
  const ours = await own.gitDir();
  if (ours === undefined) return 'unknown';
  if (theirs === ours) return 'own';
  if (commonDirOf(theirs) === commonDirOf(ours)) return 'foreign';
  if (theirs.startsWith(`${ours}/modules/`) || theirs.startsWith(`${await own.root()}/`)) return 'apart';
  if (theirs.startsWith(`${commonDirOf(ours)}/`) || isWorkersFolder(theirs, ours)) return 'foreign';
  const origin = await own.ask('config', 'remote.origin.url');
  if (origin === undefined) return 'apart';
  const originsDir = await repositoryAt(
    context,
    posix.resolve(territory.worktree, origin.replace(/^file:\/\//, '')),
  ).gitDir();
  const isOrigin = theirs !== ours && theirs === originsDir;
  return isOrigin || origin === (await repository.ask('config', 'remote.origin.url')) ? 'foreign' : 'apart';
}

/** In a target, each worker has a clone of its own in `REPO-workers`. */
function isWorkersFolder(theirs: string, ours: string): boolean {
  const parent = /^(.*-workers\/)[^/]+\/\.git$/.exec(ours)?.[1];
  return parent !== undefined && theirs.startsWith(parent);
}

export const placeOfFolder = (folder: string, territory: Territory, context: Context): Promise<Place> =>
  placeOf(repositoryAt(context, folder), territory, context);

export const outsideWorktree = (how: string, { worktree }: Territory): Denial =>
  new Denial(`${how} would change a checkout that is not yours`, `change only ${worktree}; you may read any other`);
