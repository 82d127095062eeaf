// The rules and settings under which an epic lands. They are the user's, and never the epic's.
import { join } from 'node:path';
import { readText } from '../../config/read-text.ts';
import { defaultBranchOf, LIST_DEFAULT_BRANCHES } from '../formats/default-branch.ts';
import { parseRules, RULES_FILE, type Rules, unknownKeyWarnings } from '../formats/rules.ts';
import { parseWorkersTable, SETTINGS_FILE, type WorkersTable } from '../formats/settings.ts';
import type { Git } from '../git.ts';
import type { Origin } from '../origin.ts';
import { readAt } from './handoff-checks.ts';

export interface Terms {
  readonly rules: Rules;
  readonly table: WorkersTable;
  readonly warnings: readonly string[];
}

export async function readTerms(git: Git, origin: Origin | undefined, branch: string, sha: string): Promise<Terms> {
  const guess = defaultBranchOf(await git.ask(...LIST_DEFAULT_BRANCHES));
  // A clone of one branch does not know that origin has a main.
  const defaultBranch = guess === 'main' || (await origin?.head('refs/heads/main')) ? 'main' : guess;
  const isOnEpic = (await git.ask('branch', '--show-current')) === branch || (await git.commit('HEAD')) === sha;
  const trusted = isOnEpic && (await (origin ? origin.fetch('HEAD') : git.commit(`refs/heads/${defaultBranch}`)));
  // A coordinator who is reading the epic has its files checked out, and then the default branch decides.
  const read = async (name: string) => {
    const own = readText(join(git.folder, name), 'invalid-settings');
    if (!isOnEpic || (own !== undefined && (await git.ask('ls-files', '--', name)) === '')) return own;
    return trusted ? readAt(git, trusted, name) : undefined;
  };
  const text = await read(RULES_FILE);
  const rules = parseRules(text, defaultBranch);
  return { rules, table: parseWorkersTable(await read(SETTINGS_FILE)), warnings: unknownKeyWarnings(text) };
}
