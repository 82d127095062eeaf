import { isKnown, UNKNOWN } from '../../policy/shell/events.ts';
import { type Options, readOptions } from '../../policy/shell/options.ts';
import { requireIntegrationBase, requireOwnBranch } from './branches.ts';
import { Denial, deleting, merging, PUSH_OWN_BRANCH, tagging } from './denial.ts';
import type { Context, Repository } from './repository.ts';

const GH_GRAMMAR = {
  valued: `-R --repo --hostname -B --base -H --head --header -t --title -b --body -F --body-file -T --template -l --label
    -a --assignee -r --reviewer -m --milestone -p --project -c --comment -X --method --field --raw-field --input -q --jq`,
  anywhere: true,
};

export async function judgeGh(args: readonly string[], repository: Repository, context: Context): Promise<void> {
  // -f takes a value only for `api`; for `pr create` it is --fill.
  const isApi = readOptions(args, GH_GRAMMAR).operands[0] === 'api';
  const options = readOptions(args, isApi ? { ...GH_GRAMMAR, valued: `-f ${GH_GRAMMAR.valued}` } : GH_GRAMMAR);
  if (options.has('-h', '--help')) return;
  if (isApi) return judgeApi(options, repository);
  const verb = options.operands.slice(0, 2).join(' ');
  const how = `\`gh ${verb}\``;
  if (verb === 'pr merge' || (verb.startsWith('pr ') && !isKnown(verb))) throw merging(how);
  if (/^release (create|new|delete)$/.test(verb)) throw tagging(how);
  if (verb === 'pr close' && options.has('-d', '--delete-branch')) throw deleting(how);
  if (verb === 'pr checkout' || options.operands[0] === 'co') {
    if (await context.territory()) throw new Denial(`${how} takes up another's branch`, 'read it with `gh pr diff`');
    repository.willSwitch(() => UNKNOWN);
  }
  if (verb === 'repo sync' && (await context.territory())) {
    throw new Denial(`${how} moves the default branch`, 'use `git fetch`, and merge into your own branch');
  }
  if (!/^pr (create|new|edit)$/.test(verb)) return;
  for (const base of options.all('-B', '--base')) requireIntegrationBase(base, await repository.rules());
}

async function judgeApi({ operands, all, last, has }: Options, repository: Repository): Promise<void> {
  const path = (operands[1] ?? '').replace(/\/?(\?.*)?$/s, '');
  const fields = all('-f', '-F', '--field', '--raw-field');
  const field = (name: string) => fields.find((each) => each.startsWith(`${name}=`))?.slice(name.length + 1);
  const named = last('-X', '--method')?.toUpperCase();
  const method = named ?? (fields.length > 0 || has('--input') ? 'POST' : 'GET');
  const how = `\`gh api ${path}\``;

  if (/(^|\/)pulls\/[^/]+\/merge$/.test(path) && named !== 'GET') throw merging(how);
  if (method === 'GET') return;
  const query = path === 'graphql' ? (field('query') ?? '') : '';
  if (/\/merges$/.test(path) || /\b(mergePullRequest|enablePullRequestAutoMerge|mergeBranch)\s*\(/.test(query)) {
    throw merging(how);
  }
  if (/\/(releases|git\/tags)$|\/git\/refs\/tags\//.test(path) || field('ref')?.startsWith('refs/tags/')) {
    throw tagging(how);
  }
  if (path.includes('/git/refs/heads/')) {
    throw method === 'DELETE' ? deleting(how) : new Denial(`${how} moves a branch without git`, PUSH_OWN_BRANCH);
  }
  if (/^\/?repos\/[^/]+\/[^/]+\/contents\//.test(path)) await requireWriteToOwn(field('branch'), repository);
  const base = /\/pulls(\/[^/]+)?$/.test(path) ? field('base') : undefined;
  if (base !== undefined) requireIntegrationBase(base, await repository.rules());
}

/** GitHub's MCP tools, whatever their server is called. */
export async function judgeMcpTool(tool: string, input: Record<string, unknown>, repository: Repository) {
  if (/(merge_pull_request|enable_pr_auto_merge)$/.test(tool)) throw merging(tool);
  if (/delete_branch$/.test(tool)) throw deleting(tool);
  if (/(create|update)_pull_request$/.test(tool) && input.base) {
    requireIntegrationBase(String(input.base), await repository.rules());
  }
  if (/(push_files|create_or_update_file|delete_file)$/.test(tool)) await requireWriteToOwn(input.branch, repository);
}

async function requireWriteToOwn(branch: unknown, repository: Repository): Promise<void> {
  const destination = branch ? String(branch).replace(/^refs\/heads\//, '') : "the repository's default branch";
  requireOwnBranch(destination, await repository.branch(), await repository.rules());
}
