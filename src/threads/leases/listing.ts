// Leases and templates, as the model and `envhop status` are told of them.
import { formatDuration } from '../../base/duration.ts';
import { visibleLine } from '../../base/visible.ts';
import { readSettings } from '../../config/settings.ts';
import { expiryOf } from '../../leases/check.ts';
import { creatorOf } from '../../leases/engines.ts';
import { endedWithLinkBy, type Lease } from '../../leases/records.ts';
import { describeLimits, describeTemplate } from '../../leases/wording.ts';
import type { Place } from '../place.ts';
import { endedLease, isInEndedLease, leaseAt } from './ended.ts';

export function aboutLease(place: Place): string[] {
  const lease = leaseAt(place);
  if (isInEndedLease(place)) return [endedLease(place).message];
  if (!lease) return [];
  const { isContainer } = creatorOf(lease.engine);
  const unless = endedWithLinkBy(place.target) ? '' : ', unless a job still runs there';
  const lost = isContainer ? ' Its files go with it, except changes to a project that you brought.' : '';
  const end = lease.owner ? ` It is removed when its conversation ends${unless}.${lost}` : '';
  return [`This is a lease. ${describeLimits(lease)}${end}`];
}

/** Such as "ssh:gpu1>docker:envhop-3fa1c0 (python:3, 7h59m left)". */
export function leaseLine(lease: Lease): string {
  const { id, template, spec, state, reason } = lease;
  const left = `${formatDuration(Math.max(0, Math.floor((expiryOf(lease).getTime() - Date.now()) / 1000)))} left`;
  const condition = state === 'running' ? left : state === 'creating' ? 'being created' : `${state}: ${reason}`;
  return visibleLine(`${id} (${[template ?? spec.image, condition].filter(Boolean).join(', ')})`);
}

export const templateLines = (): string[] =>
  [...readSettings().templates].map(([name, template]) => `${name} (${describeTemplate(template)})`);
