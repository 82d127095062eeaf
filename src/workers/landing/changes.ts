import { covers } from '../formats/paths.ts';
import type { Git } from '../git.ts';
import { fences } from './fence.ts';
import { type Reason, reason } from './verdict.ts';

/** Both sides of a rename, whatever git is configured to hide. */
export async function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  const options = ['-r', '-z', '--name-only', '--no-renames', '--ignore-submodules=none'];
  return (await git.must('diff-tree', ...options, from, to)).split('\0').filter(Boolean);
}

export async function allPaths(git: Git, sha: string): Promise<string[]> {
  return (await git.must('ls-tree', '-r', '-z', '--name-only', '--full-tree', sha)).split('\0').filter(Boolean);
}

export function checkPaths(
  paths: Iterable<string>,
  allowed: readonly string[],
  fence: readonly string[],
  approved: readonly string[],
): Reason[] {
  return [...new Set(paths)].flatMap((path) => {
    const reasons: Reason[] = [];
    if (!allowed.some((entry) => covers(entry, path))) {
      const folder = allowed.find((entry) => path.startsWith(`${entry}/`));
      const hint = folder ? ` To mean the folder, the brief must say ${folder}/.` : '';
      reasons.push(reason('scope', `${path} is outside the brief's scope and grants.${hint}`));
    }
    const fenced = !approved.some((entry) => fences(entry, path)) && fence.find((entry) => fences(entry, path));
    if (fenced) reasons.push(reason('fence', `${path} is fenced by ${fenced}, and needs the owner's approval.`));
    return reasons;
  });
}

/** The user's `copy` files often hold secrets, and a pull would overwrite their own without a word. */
export function checkCopied(paths: Iterable<string>, copied: readonly string[], approved: readonly string[]): Reason[] {
  const own = new Set(copied);
  return [...new Set(paths)]
    .filter((path) => own.has(path) && !approved.some((entry) => fences(entry, path)))
    .map((path) => reason('fence', `${path} is one of envhop.toml's copy files, which must stay out of commits.`));
}
