import { enter } from '../../actions/enter.ts';
import { sshHosts } from '../../config/ssh-hosts.ts';
import { HOP_KINDS } from '../../hops/kinds.ts';
import { resolveTarget, shortNames } from '../../hops/names.ts';
import { childOf, isLocal, LOCAL, type Target } from '../../hops/target.ts';
import { withoutWaiting } from './connect.ts';

/** A kind's engine is asked, and a host is entered, only once the word has named it. */
export async function targetsFor(word: string): Promise<string[]> {
  const [, outer = '', last = ''] = /^(.*[>+])?(.*)$/s.exec(word) ?? [];
  const parent = outer ? resolveTarget(outer.slice(0, -1)) : LOCAL;
  const hosts = outer ? [] : sshHosts().flatMap((host) => childOf(LOCAL, `ssh:${host}`)?.id ?? []);
  const own = outer ? [] : [LOCAL.id, ...shortNames().keys(), ...hosts];
  const kinds = HOP_KINDS.filter(({ kind }) => last.startsWith(`${kind}:`) || (last !== '' && kind.startsWith(last)));
  const found = kinds.some((kind) => kind.listing) ? await hopsFrom(parent, kinds) : [];
  const bare = HOP_KINDS.map(({ kind }) => `${kind}:`).filter(
    (kind) => ![...own, ...found].some((id) => id.startsWith(kind)),
  );
  return [...own, ...found, ...bare].map((hop) => outer + hop);
}

function hopsFrom(parent: Target, kinds: typeof HOP_KINDS): Promise<string[]> {
  return withoutWaiting(async (machines, seconds) => {
    const machine = isLocal(parent) ? machines.to(parent) : await enter(machines, parent);
    const lists = await machine.listCandidates(kinds, seconds);
    return lists.flatMap(({ found }) => found.flatMap(({ target }) => target.hops.at(-1)?.id ?? []));
  });
}
