import { EnvhopError } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { HOP_KINDS } from '../hops/kinds.ts';
import { childOf, isLocal, LOCAL, parentOf, type Target } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { Entry } from '../threads/entry.ts';
import type { Thread } from '../threads/thread.ts';

const ENGINES = HOP_KINDS.filter(({ kind }) => ['docker', 'podman'].includes(kind));

/**
 * A model on a host often names a container there as if it were on this machine. If only that host runs one of the name,
 * this throws with its id, before the person is asked about a target that does not exist.
 */
export async function refuseMisplacedContainer<T extends Thread>(entry: Entry<T>, thread: T, wanted: Target) {
  const [hop, ...more] = wanted.hops;
  const engines = ENGINES.filter(({ kind }) => hop?.id.startsWith(`${kind}:`));
  const host = hostOf(thread.place.target);
  const there = hop && childOf(host, hop.id);
  if (!there || more.length > 0 || engines.length === 0 || isLocal(host)) return;

  const runs = async (machine: Machine, { id }: Target) =>
    (await machine.listCandidates(engines)).some(({ found }) => found.some(({ target }) => target.id === id));
  const isOnlyThere = async () =>
    (await runs(await entry.reachUnasked(thread, host), there)) &&
    !(await runs((await entry.reach(thread, LOCAL, async () => false)).machine, wanted));
  if (!(await isOnlyThere().catch(dropError('looking for a container on the host')))) return;
  throw new EnvhopError(
    'not-found',
    `${wanted.id} means a container on the local machine, where none of that name is running. ` +
      `${host.id} has one: call env_switch with target "${there.id}".`,
  );
}

/** From inside a container, its neighbours are on its host. */
const hostOf = (target: Target): Target =>
  ENGINES.some(({ kind }) => target.hops.at(-1)?.id.startsWith(`${kind}:`)) ? parentOf(target) : target;
