import { requireGrant } from '../actions/enter.ts';
import { includeFor } from '../actions/sync.ts';
import { EnvhopError } from '../base/error.ts';
import { parseTarget } from '../hops/target.ts';
import { endLease } from '../leases/end.ts';
import { type Lease, leaseNamed } from '../leases/records.ts';
import { typedId } from '../leases/wording.ts';
import { problemsOf, summaryOf } from '../workspace/summary.ts';
import type { Place } from './place.ts';

/** As `envhop rm` does: it pulls, and keeps a lease whose work cannot all come home. */
export async function removeLease({ machines, options }: Place, { name }: Lease): Promise<void> {
  const known = leaseNamed(name);
  // Someone has removed it already.
  if (!known) return;
  await requireGrant(parseTarget(known.id));
  // The artifacts of an `envhop run` that was left there are for `envhop rm` to fetch.
  const bringResults = async ({ holdsResults }: Lease) => !holdsResults;
  const { lease, pulled } = await endLease(machines, known, { includeFor, bringResults });
  if (lease.state === 'ended') {
    for (const line of pulled.flatMap(({ report }) => summaryOf(report))) options.say(line);
    return;
  }
  const problems = pulled.flatMap(({ report }) => [...report.notes, ...problemsOf(report)]);
  const advice = `Bring it home, and then: envhop rm ${typedId(lease)}`;
  const lines = [`${lease.id} is kept, since it holds work that is not home. ${advice}`, ...problems];
  throw new EnvhopError('conflict', lines.join('\n'));
}
