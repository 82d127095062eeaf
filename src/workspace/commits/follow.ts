// Makes the repository of a copy follow the local HEAD.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import type { CopyRepository, Head, Look, Repository } from '../../machine/repositories.ts';
import { newId } from '../copies.ts';
import type { Project } from '../project.ts';
import { matcherOf, readWorkspaceSettings } from '../settings.ts';
import { packHistory } from './history.ts';
import { branchName, type LocalRepository } from './local-repository.ts';
import { markSeen, markShared, type State } from './state.ts';

interface Request {
  readonly project: Project;
  readonly local: LocalRepository;
  readonly copy: CopyRepository;
  /** It is updated. */
  readonly state: State;
  readonly head: Head;
}

/** Takes a repository that envhop made, or makes one. Returns notes for the person. */
export async function follow(request: Request, existing: Repository | undefined): Promise<string[]> {
  const { project, local, copy, state, head } = request;
  const folder = mkdtempSync(join(project.stateFolder, 'temporary-'));
  try {
    const commits = existing ? [existing.head.commit ?? [], ...existing.branches.values()].flat() : [];
    const known = { commits, shallow: existing?.shallow ?? [] };
    // Packed first, so that a project which is too large gets no repository at all.
    const pack = head.commit ? await packHistory(local, head.commit, known, folder) : undefined;
    if (!existing) state.repository = await create(local, copy);
    const isForward = state.here?.ref === head.ref && (await local.isAncestor(state.here.commit, head.commit));
    const moved = await copy.moveHead({ id: state.repository, to: head, isForward, shared: state.shared, pack });
    if (moved.operation) throw inProgress(moved.operation);
    for (const [ref, commit] of moved.kept)
      if (state.seen.some(([, seen]) => seen === commit)) markSeen(state, ref, commit);
    if (!moved.isAhead) await markLeftOut(request);
    markShared(state, head);
    return [...moved.kept.keys()].map(
      (ref) => `Commits that were made in the copy are kept there on the branch ${visibleLine(branchName(ref), 200)}.`,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const inProgress = (operation: string) => new EnvhopError('busy', `A ${operation} is in progress there.`);

export function checkUsable(look: Look): void {
  if (look.kind === 'unusable') throw new EnvhopError('unsupported', `git cannot use its repository: ${look.reason}.`);
}

async function create(local: LocalRepository, copy: CopyRepository): Promise<string> {
  const id = newId();
  const setting = async (key: string) => (await local.lines(['config', '--get', key]))[0] ?? '';
  const [name, email, format] = await Promise.all([
    setting('user.name'),
    setting('user.email'),
    setting('extensions.objectFormat'),
  ]);
  const answer = await copy.create(id, format || 'sha1', { name, email });
  if (answer === 'in-clone') throw new EnvhopError('unsupported', 'Its folder is part of another repository there.');
  if (answer === 'old-git') throw new EnvhopError('unsupported', 'The git there is too old for SHA-256.');
  // git refuses a repository in a folder that belongs to another user, such as one that is mounted in a container.
  checkUsable(await copy.look());
  return id;
}

/** Without this, `git commit -a` in the copy would delete the tracked files that were never sent. */
async function markLeftOut({ project, local, copy, state, head }: Request): Promise<void> {
  const isExcluded = matcherOf(readWorkspaceSettings(project).exclude);
  const tagged = (await local.run(['ls-files', '-z', '-t'])).split('\0').slice(0, -1);
  const leftOut = tagged.filter((line) => line.startsWith('S') || isExcluded(line.slice(2)));
  if (!head.commit || (leftOut.length === 0 && !state.skips)) return;
  const committed = new Set((await local.run(['ls-tree', '-r', '-z', '--name-only', head.commit])).split('\0'));
  await copy.skip(leftOut.map((line) => line.slice(2)).filter((path) => committed.has(path)));
  state.skips = leftOut.length > 0;
}
