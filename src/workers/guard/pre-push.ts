import type { PushRules } from '../../machine/clones.ts';
import type { Rules } from '../formats/rules.ts';
import { requireOwnBranch } from './branches.ts';
import { Denial, deleting, forcing, PUSH_OWN_BRANCH, tagging } from './denial.ts';
import { Repository } from './repository.ts';
import { localView } from './view.ts';

const isAbsent = (sha: string): boolean => /^0+$/.test(sha);

/** Judges the lines that git gives a pre-push hook: what is really about to be sent, however it was asked for. */
export async function judgePrePush(text: string, rules: Rules | undefined): Promise<void> {
  const context = { view: localView, rules, switches: [], settings: new Map(), territory: async () => undefined };
  const repository = new Repository(context, { route: [], block: '' }, []);
  for (const line of text.split(/\r?\n/).filter((each) => each.trim() !== '')) {
    const [, sent, ref, replaced] = /^.+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})$/.exec(line) ?? [];
    if (!sent || !ref || !replaced) throw new Denial('a pre-push line is malformed', 'let git run this as its hook');
    const how = `pushing to ${ref}`;
    if (ref.startsWith('refs/tags/')) throw tagging(how);
    if (isAbsent(sent)) throw deleting(how);
    requireOwnBranch(ref.replace(/^refs\/heads\//, ''), await repository.branch(), await repository.rules());
    const isAhead = isAbsent(replaced) || (await repository.ask('merge-base', '--is-ancestor', replaced, sent)) === '';
    if (!isAhead) throw forcing(`${how}, which has commits that yours lacks,`);
  }
}

/** The same rules for the hook in a target, which has `sh` and git but perhaps no Node. */
export function pushRulesOf({ integrationBranch, branchPrefix }: Rules): PushRules {
  const ownBranchOnly = `a worker pushes only its current branch, which starts with ${branchPrefix}`;
  const refusals = {
    tag: tagging('this push').message,
    deletion: deleting('this push').message,
    force: forcing('this').message,
    branch: new Denial(ownBranchOnly, PUSH_OWN_BRANCH).message,
  };
  return { integrationBranch, branchPrefix, refusals };
}
