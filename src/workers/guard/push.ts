import { isKnown } from '../../policy/shell/events.ts';
import { readOptions } from '../../policy/shell/options.ts';
import { requireOwnBranch } from './branches.ts';
import { Denial, deleting, forcing, PUSH_OWN_BRANCH, tagging, unresolved } from './denial.ts';
import type { Repository } from './repository.ts';

const GRAMMAR = {
  valued: '-o --push-option --repo --receive-pack --exec --recurse-submodules',
  flags: `--force --force-with-lease --force-if-includes --follow-tags --tags --delete --prune --all --branches --mirror
    --atomic --dry-run --porcelain --progress --quiet --set-upstream --signed --thin --verbose --verify --no-follow-tags`,
  anywhere: true,
};

const everything = (how: string) => new Denial(`${how} pushes more than your branch`, PUSH_OWN_BRANCH);

const FORBIDDEN: readonly (readonly [RegExp, (how: string) => Denial])[] = [
  [/^(-f|--force.*)$/, forcing],
  [/^--(follow-)?tags$/, tagging],
  [/^(-d|--delete|--prune)$/, deleting],
  [/^--(all|branches|mirror)$/, everything],
];

export async function judgePush(args: readonly string[], repository: Repository): Promise<void> {
  const { given, operands, has } = readOptions(args, GRAMMAR);
  if (has('-h', '--help')) return;
  for (const { name } of given) {
    const denial = FORBIDDEN.find(([pattern]) => pattern.test(name))?.[1];
    if (denial) throw denial(`\`git push ${name}\``);
  }
  if (![...given.map(({ name }) => name), ...operands].every(isKnown)) throw unresolved('what this push is given');

  const [remote, ...refspecs] = operands;
  if (refspecs.length === 0) {
    throw new Denial("a push with no refspec goes wherever git's configuration says", PUSH_OWN_BRANCH);
  }
  const pairs = refspecs.map(readRefspec);
  const [current, rules, settings] = [await repository.branch(), await repository.rules(), await repository.settings()];
  for (const { source, destination } of pairs) {
    const named = destination ?? (source === 'HEAD' || source === '@' ? current : source);
    requireOwnBranch(named.replace(/^(refs\/)?heads\//, ''), current, rules);
  }

  // Configuration can widen a push that looks right.
  const setting = (key: string) => settings.get(key.toLowerCase());
  const isOn = (key: string) => !/^(false|no|off|0|)$/i.test(setting(key) ?? '');
  if (isOn(`remote.${remote}.mirror`)) throw everything(`with remote.${remote}.mirror set, this`);
  if (isOn('push.followTags') && !has('--no-follow-tags')) {
    throw new Denial('with push.followTags set, this pushes tags too', 'add --no-follow-tags');
  }
  const upstream = /^(upstream|tracking)$/.test(setting('push.default') ?? '') && setting(`branch.${current}.merge`);
  const isMapped = setting(`remote.${remote}.push`) || (upstream && upstream !== `refs/heads/${current}`);
  if (isMapped && pairs.some(({ source, destination }) => destination === undefined && !/^(HEAD|@)$/.test(source))) {
    throw new Denial("git's configuration sends this refspec to another branch", PUSH_OWN_BRANCH);
  }
}

function readRefspec(refspec: string): { source: string; destination: string | undefined } {
  const how = `the refspec ${refspec}`;
  const [, source = refspec, destination] = /^(.*):(.*)$/s.exec(refspec) ?? [];
  if (refspec.startsWith('+')) throw forcing(how);
  if (refspec === ':' || refspec.includes('*')) throw everything(how);
  if (source === '') throw deleting(how);
  if (refspec === 'tag' || /^(refs\/)?tags\//.test(destination ?? source)) throw tagging(how);
  return { source, destination };
}
