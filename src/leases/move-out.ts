// An Apptainer lease in a Slurm allocation keeps its files in the home folder. When the allocation has ended, the lease
// becomes a stopped one of the login node. It is started there to be pulled from, since its files are not to be trusted.
import { parentOf, parseTarget, targetOf } from '../hops/target.ts';
import { HopError } from '../machine/machine.ts';
import { creatorOf } from './engines.ts';
import { changeCopiesIn } from './pull.ts';
import { isWithin, type Lease, saveLease } from './records.ts';

/** `error` is why its engine could not be asked. */
export const hasOutlivedHost = ({ engine, host }: Lease, error: unknown): boolean =>
  creatorOf(engine).disk?.isInHome === true &&
  error instanceof HopError &&
  error.explanation.leavesHome === true &&
  error.hop?.id === parseTarget(host).hops.at(-1)?.id;

export async function moveOut(lease: Lease): Promise<Lease> {
  const host = parentOf(parseTarget(lease.host));
  const { id } = targetOf([...host.hops, ...parseTarget(lease.id).hops.slice(-1)]);
  await changeCopiesIn(lease, (copy) =>
    isWithin(copy.target, lease) ? { ...copy, target: id + copy.target.slice(lease.id.length) } : copy,
  );
  const stopped = lease.state === 'running' && ({ state: 'stopped', reason: `${lease.host} has ended` } as const);
  return saveLease({ ...lease, id, host: host.id, ...stopped });
}
