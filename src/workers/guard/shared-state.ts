// The stash, the worktrees, the settings and the objects, which belong to every checkout of a repository.
import { readOptions } from '../../policy/shell/options.ts';
import { Denial } from './denial.ts';
import { readConfigOptions } from './git-effects.ts';

const LEAVE = 'leave that to the coordinator';

const shared = (how: string, what: string, advice = LEAVE): Denial =>
  new Denial(`\`git ${how}\` changes ${what}, which you share with the user and the other workers`, advice);

const FORBIDDEN: ReadonlyMap<string, string> = new Map([
  ['reflog', 'the record of past commits'],
  ['prune', 'the stored objects'],
  ['maintenance', "the repository's settings"],
  ['remote', 'the remotes'],
  ...['notes', 'replace', 'filter-branch', 'filter-repo', 'fast-import', 'receive-pack'].map(
    (verb) => [verb, 'the refs'] as const,
  ),
]);

/** Takes a command that does more than read. */
export function judgeSharedState(verb: string, args: readonly string[]): void {
  const { operands, has } = readOptions(args, {
    valued: '-m --message -b -B --reason',
    flags: '--prune --detach --force',
    anywhere: true,
  });
  const [first] = operands;
  // These two only fetch.
  if (verb === 'remote' && (first === 'update' || first === 'prune')) return;
  const what = FORBIDDEN.get(verb);
  if (what) throw shared(verb, what);
  if (verb === 'gc' && has('--prune')) throw shared('gc --prune', 'the stored objects');
  if (verb === 'stash' && first !== 'apply' && !(first === 'save' ? operands.length > 1 : has('-m', '--message'))) {
    throw shared(
      `stash ${first ?? ''}`.trim(),
      'the stash',
      'commit unfinished work on your branch, or keep a patch from `git diff`',
    );
  }
  const addsOwn = first === 'add' && has('-d', '--detach', '-b') && !has('-f', '--force', '-B');
  if (verb === 'worktree' && !addsOwn) {
    throw shared(`worktree ${first ?? ''}`.trim(), 'the worktrees', 'for a second checkout, run `git clone . FOLDER`');
  }
  if (verb === 'submodule' && /^(deinit|set-url)$/.test(first ?? ''))
    throw shared(`submodule ${first}`, 'the settings');
  if (verb !== 'config') return;
  const config = readConfigOptions(args);
  const file = config.last('-f', '--file');
  if (config.has('--global', '--system') || (file !== undefined && !/(^|\/)(\.git)?config$/.test(file))) return;
  throw shared('config', "the repository's settings", 'give the setting to one command: `git -c KEY=VALUE …`');
}
