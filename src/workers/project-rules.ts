// The rules of the user's own checkout, and what a new branch lacks of that checkout.
import { join } from 'node:path';
import { readText } from '../config/read-text.ts';
import { defaultBranchOf, LIST_DEFAULT_BRANCHES } from './formats/default-branch.ts';
import { parseRules, RULES_FILE, type Rules, unknownKeyWarnings } from './formats/rules.ts';
import { INIT_FILES } from './init.ts';
import type { Project } from './project.ts';

/** Needs no network. */
export async function projectRules({ root, git }: Project, tell: (note: string) => void): Promise<Rules> {
  const text = readText(join(root, RULES_FILE));
  const rules = parseRules(text, defaultBranchOf(await git.ask(...LIST_DEFAULT_BRANCHES)));
  for (const warning of unknownKeyWarnings(text)) tell(warning);
  return rules;
}

/** Warnings about what the user has, and a worktree that starts at `start` will not have. */
export async function missingFromStart({ git }: Project, branch: string, start: string): Promise<string[]> {
  const ahead = Number(await git.ask('rev-list', '--count', `${start}..refs/heads/${branch}`));
  const warnings = [];
  if (ahead > 0) {
    const commits = ahead === 1 ? '1 commit that is' : `${ahead} commits that are`;
    warnings.push(`Warning: your ${branch} has ${commits} not pushed. The worker starts from origin's ${branch}.`);
  }
  // From the fork, so that what others have pushed since does not count.
  const fork = (await git.ask('merge-base', 'HEAD', start)) ?? start;
  const files = ['--', ...INIT_FILES, 'CLAUDE.md'];
  const changed = await git.ask('diff', '--name-only', fork, ...files);
  const untracked = await git.ask('ls-files', '--others', '--exclude-standard', ...files);
  const missing = `${changed ?? ''}\n${untracked ?? ''}`.split('\n').filter(Boolean);
  if (missing.length > 0) {
    warnings.push(
      `Warning: the worktree lacks your changes to ${missing.join(', ')}, which are not on the ${branch} that it ` +
        "starts from. The worker's rules and guard hold without them.",
    );
  }
  return warnings;
}
