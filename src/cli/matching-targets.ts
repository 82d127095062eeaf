import { enter } from '../actions/enter.ts';
import { EnvhopError } from '../base/error.ts';
import { sshHosts } from '../config/ssh-hosts.ts';
import { HOP_KINDS } from '../hops/kinds.ts';
import { resolvePattern, resolveTarget, shortNames } from '../hops/names.ts';
import { matches, type Pattern } from '../hops/pattern.ts';
import { childOf, isLocal, LOCAL, parseTarget, type Target, targetOf } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import { UsageError } from './usage.ts';

export interface Matches {
  readonly targets: Target[];
  /** Places in which a match could not be looked for. */
  readonly problems: { readonly target: Target; readonly message: string }[];
}

/** Returns the targets that a word of `--each` stands for. A pattern is followed hop by hop, and must match something. */
export async function matchingTargets(machines: Machines, word: string): Promise<Matches> {
  if (!word.includes('*')) return { targets: [resolveTarget(word)], problems: [] };
  const pattern = resolvePattern(word);
  const hops = pattern.split('>') as Pattern[];
  if (hops.some((hop) => kindOf(hop).includes('*'))) {
    throw new UsageError('--each needs the kind of each hop, since one container may be listed under several kinds.');
  }
  const problems: Matches['problems'] = [];
  let targets = [LOCAL];
  for (const hop of hops) {
    const search = (parent: Target) =>
      childrenOf(machines, parent, hop).catch((error: unknown) => {
        if (!(error instanceof EnvhopError)) throw error;
        problems.push({ target: parent, message: error.message });
        return [];
      });
    targets = (await Promise.all(targets.map(search))).flat();
  }
  if (targets.length > 0) return { targets, problems };
  const reasons = problems.map(({ message }) => message).join(' ') || 'See `envhop targets --all`.';
  throw new EnvhopError('not-found', `Nothing ran: no target matches ${pattern}. ${reasons}`);
}

const kindOf = (hop: string): string => hop.slice(0, hop.indexOf(':'));

async function childrenOf(machines: Machines, parent: Target, hop: Pattern): Promise<Target[]> {
  if (!hop.includes('*')) return [targetOf([...parent.hops, ...parseTarget(hop).hops])];
  const all = kindOf(hop) === 'ssh' ? knownHosts(parent) : await listed(machines, parent, kindOf(hop));
  return all.filter(({ hops }) => matches(hop, hops.at(-1)?.id ?? ''));
}

/** Those of this machine's ssh config, and those that a short name goes through. */
function knownHosts(parent: Target): Target[] {
  const configured = isLocal(parent) ? sshHosts().flatMap((host) => childOf(LOCAL, `ssh:${host}`) ?? []) : [];
  const depth = parent.hops.length;
  const named = [...shortNames().values()]
    .filter(({ hops }) => hops.length > depth && targetOf(hops.slice(0, depth)).id === parent.id)
    .map(({ hops }) => targetOf(hops.slice(0, depth + 1)));
  return [...configured, ...named];
}

async function listed(machines: Machines, parent: Target, kind: string): Promise<Target[]> {
  const machine = isLocal(parent) ? machines.to(parent) : await enter(machines, parent);
  const [list] = await machine.listCandidates(HOP_KINDS.filter((known) => known.kind === kind));
  if (list?.problem) throw new EnvhopError('failed', `Cannot list ${kind}:* in ${parent.id}: ${list.problem}.`);
  return list?.found.map(({ target }) => target) ?? [];
}
