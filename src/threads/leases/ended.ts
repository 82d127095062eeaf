// What a thread is told of the lease that it is in, and of one that has stopped or ended under it.
import { EnvhopError } from '../../base/error.ts';
import { dropError, traceDropped } from '../../base/trace.ts';
import { checkLease } from '../../leases/check.ts';
import { type Lease, leaseNamed } from '../../leases/records.ts';
import { typedId } from '../../leases/wording.ts';
import type { Machines } from '../../machine/machines.ts';
import type { Place } from '../place.ts';

/** As far as this machine knows. A lease that is no longer remembered has ended too. */
export function isInEndedLease(place: Place | undefined): boolean {
  const lease = recordOf(place);
  return lease === 'forgotten' || lease?.state === 'ended';
}

export function leaseAt(place: Place | undefined): Lease | undefined {
  const lease = recordOf(place);
  return lease === 'forgotten' ? undefined : lease;
}

/** A damaged record, which `envhop leases` reports, must not keep a thread from its work there. */
function recordOf(place: Place | undefined): Lease | 'forgotten' | undefined {
  try {
    return place?.lease === undefined ? undefined : (leaseNamed(place.lease) ?? 'forgotten');
  } catch (error) {
    traceDropped("reading a lease's record", error);
    return undefined;
  }
}

/** For the person who has resumed a conversation. */
export function resumeNote(place: Place): string | undefined {
  const lease = leaseAt(place);
  const ended = `The lease ${lease?.id ?? place.target.id} has ended${lease?.reason ? `: ${lease.reason}` : ''}.`;
  return isInEndedLease(place) ? `${ended} Ask the agent for a new one, or to switch elsewhere.` : undefined;
}

/** Comes before any question or connection. */
export function refuseEndedLease(place: Place | undefined): void {
  if (place && isInEndedLease(place)) throw endedLease(place);
}

/** For a place that cannot be reached: the error to give instead, if its engine says that its lease is over. */
export async function whyLeaseIsOver(place: Place | undefined, machines: Machines): Promise<EnvhopError | undefined> {
  const known = leaseAt(place);
  const lease = known && (await checkLease(machines, known).catch(dropError('asking about a lease')));
  return place && (lease?.state === 'stopped' || lease?.state === 'ended') ? endedLease(place, lease) : undefined;
}

export function endedLease(place: Place, lease = leaseAt(place)): EnvhopError {
  const reason = lease?.reason ? `: ${lease.reason}` : '';
  const what =
    lease?.state === 'stopped'
      ? `has stopped${reason}. Its files are kept, and \`envhop pull ${typedId(lease)}\` gets the project's changes`
      : `has ended${reason}. What was only there is gone`;
  const again = lease ? JSON.stringify(argumentsFor(lease, place)) : 'an image or a template';
  return new EnvhopError(
    'replaced',
    `The lease ${lease?.id ?? place.target.id} ${what}. For a new one, call env_switch with ${again}.`,
  );
}

function argumentsFor({ host, template, spec, imageChosenBy }: Lease, { workspace }: Place) {
  const image = template === undefined || imageChosenBy === 'agent' ? spec.image : undefined;
  return { target: host, template, image, gpus: template ? undefined : spec.gpus, bring: workspace && true };
}
