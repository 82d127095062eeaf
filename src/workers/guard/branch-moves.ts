// A worker moves, renames and checks out no branch but its own.
import { isKnown, UNKNOWN } from '../../policy/shell/events.ts';
import { readOptions } from '../../policy/shell/options.ts';
import { Denial } from './denial.ts';
import { readBranchOptions } from './git-effects.ts';
import type { Repository } from './repository.ts';
import { readCheckoutOptions } from './switches.ts';
import type { Territory } from './territory.ts';

interface Effects {
  /** Refs that are overwritten, renamed or rewritten. A short name is a branch's. */
  readonly moves?: readonly string[];
  /** A name that HEAD goes to, if it is a branch's. */
  readonly enters?: string | undefined;
  readonly creates?: string | undefined;
  readonly renames?: boolean;
}

/** Takes a command that does more than read. */
export async function judgeBranches(verb: string, args: readonly string[], repository: Repository, own: Territory) {
  const { moves = [], enters, creates, renames } = effectsOf(verb, args);
  if (moves.length === 0 && enters === undefined && creates === undefined) return;
  const isOwn = async (name: string) => {
    if (own.branch !== undefined) return name === own.branch;
    return name.startsWith((await repository.rules()).branchPrefix) && name === (await repository.branch());
  };
  const exists = async (ref: string) => Boolean(await repository.ask('rev-parse', '--verify', '--quiet', ref));
  const advice = `stay on ${own.branch ?? 'your branch'}; to look at another commit, use \`git show\` or \`git switch --detach\``;
  const denial = (what: string) => new Denial(`\`git ${verb}\` would ${what}`, advice);

  if (renames && own.branch !== undefined) throw denial('rename a branch, and landing goes by the name in the brief');
  for (const ref of moves.filter((each) => each !== 'HEAD')) {
    const name = ref.replace(/^(refs\/)?heads\//, '');
    const isNew =
      isKnown(name) && !/^refs\/|\*/.test(name) && name === creates && !(await exists(`refs/heads/${name}`));
    if (!isNew && !(await isOwn(name))) throw denial(`move ${name}, which is not your branch`);
  }
  // Such a branch would be taken for the integration branch, or hide origin's.
  if (creates && /^(main|master|origin\/.*)$/.test(creates)) throw denial(`create ${creates}`);
  for (const name of [enters, creates]) {
    if (name === undefined || !isKnown(name) || (await isOwn(name))) continue;
    if (own.branch === undefined && name.startsWith((await repository.rules()).branchPrefix)) continue;
    if ((await exists(`refs/remotes/origin/${name}`)) || (name === enters && (await exists(`refs/heads/${name}`)))) {
      throw denial(`take up ${name}, which is not your branch`);
    }
  }
}

function effectsOf(verb: string, args: readonly string[]): Effects {
  if (verb === 'branch') return ofBranch(args);
  if (verb === 'checkout' || verb === 'switch') return ofCheckout(verb, args);
  if (verb === 'fetch' || verb === 'pull') return ofFetch(args);
  const { operands, has, last } = readOptions(args, {
    valued: '-m -b --onto -s -X -x --exec --strategy --strategy-option',
    flags: '--update-refs --stdin --root',
    anywhere: true,
  });
  const [first = UNKNOWN, second] = operands;
  if (verb === 'update-ref') return { moves: [has('--stdin') ? UNKNOWN : first] };
  if (verb === 'symbolic-ref') return { moves: [first === 'HEAD' ? (second ?? UNKNOWN) : first] };
  if (verb === 'worktree') return { creates: last('-b') };
  if (verb !== 'rebase') return {};
  return has('--update-refs') ? { moves: [UNKNOWN] } : { moves: operands.slice(has('--root') ? 0 : 1) };
}

function ofBranch(args: readonly string[]): Effects {
  const { operands, has } = readBranchOptions(args);
  const [first, second] = operands;
  const isForced = has('-f', '--force', '-M', '-C');
  if (has('-u', '--set-upstream-to', '--unset-upstream', '--edit-description')) return { moves: operands };
  if (!has('-m', '-M', '--move', '-c', '-C', '--copy'))
    return { creates: first, moves: isForced ? operands.slice(0, 1) : [] };
  const renames = has('-m', '-M', '--move');
  const moves = [...(renames && second ? operands.slice(0, 1) : []), ...(isForced ? operands.slice(-1) : [])];
  return { renames, moves, creates: second ?? first };
}

function ofCheckout(verb: string, args: readonly string[]): Effects {
  const { operands, beforeDashes, created, has } = readCheckoutOptions(args);
  const [name] = operands;
  if (created !== undefined) return { creates: created, moves: has('-B', '-C', '--force-create') ? [created] : [] };
  const restoresFiles = verb === 'checkout' && (operands.length > 1 || beforeDashes === 0 || has('-p', '--patch'));
  if (name === undefined || name === 'HEAD' || restoresFiles || has('-d', '--detach')) return {};
  return { enters: has('-t', '--track') ? name.replace(/^[^/]*\//, '') : name };
}

function ofFetch(args: readonly string[]): Effects {
  const { operands, all, has } = readOptions(args, {
    valued: '--refmap --depth --deepen --shallow-since --shallow-exclude --filter --upload-pack -j --jobs -o -s -X',
    flags: '--prune --prune-tags --stdin',
    anywhere: true,
  });
  const [remote, ...refspecs] = operands;
  const destinations = [...refspecs, ...all('--refmap')].flatMap((refspec) => /:(.+)$/s.exec(refspec)?.[1] ?? []);
  const tracksRemote = (ref: string) => ref.startsWith(`refs/remotes/${remote}/`);
  const moves = destinations.filter((ref) => !tracksRemote(ref));
  if (has('-P', '--prune-tags')) return { moves: ['refs/tags/*'] };
  return { moves: has('--stdin') ? [UNKNOWN] : moves, creates: moves[0] };
}
