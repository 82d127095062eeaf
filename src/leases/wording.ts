// A plan or a lease in words.
import { formatDuration } from '../base/duration.ts';
import { quote } from '../base/quote.ts';
import { visibleLine } from '../base/visible.ts';
import type { Spec, Template } from '../config/templates.ts';
import { type Creator, type Limits, withArticle } from '../hops/creation.ts';
import { creatorOf } from './engines.ts';
import type { LeasePlan } from './plan.ts';
import type { Lease } from './records.ts';

/** Such as "a container on ssh:gpu1 from python:3, with all GPUs, for at most 8h". It follows "Create". */
export function describePlan({ creators: [{ noun }], host, spec, ttlSeconds }: LeasePlan): string {
  const what = `${withArticle(noun)} on ${host.id}${spec.image ? ` from ${spec.image}` : ''}`;
  const extras = extrasOf(spec);
  const parts = [what, extras.length > 0 && `with ${extras.join(', ')}`, `for at most ${formatDuration(ttlSeconds)}`];
  return visibleLine(parts.filter(Boolean).join(', '), 2000);
}

/** One line for a list of templates. */
export const describeTemplate = ({ engine, image, ttl, ...spec }: Template): string =>
  visibleLine([engine, image, ...extrasOf(spec), ttl && `for ${ttl}`].filter(Boolean).join(', '));

/** When it ends and what becomes of its files, in a sentence or two. Say it when the lease starts. */
export const describeLimits = (lease: Lease): string => limitsOf(creatorOf(lease.engine), lease);

export const describePlanLimits = (plan: LeasePlan): string => limitsOf(plan.creators[0], plan);

/** As it can be typed with no quotes. */
export const typedId = ({ id }: Lease): string => id.replaceAll('>', '+');

function limitsOf({ noun, disk, isContainer }: Creator, limits: Limits): string {
  const [ttl, idle] = [limits.ttlSeconds, limits.idleSeconds].map(formatDuration);
  const when = `after ${ttl}, or when idle for ${idle}`;
  if (disk) return `It stops ${when}, and is then kept until nothing is left to pull.`;
  return `It ends ${when}.${isContainer ? ` The ${noun} keeps no disk, so pull your work before then.` : ''}`;
}

function extrasOf({ gpus, cpus, memory, network, namespace, partition, mounts = [], flags = [] }: Spec): string[] {
  return [
    gpus &&
      (gpus.startsWith('device=')
        ? `the GPUs ${gpus.slice('device='.length)}`
        : `${gpus} GPU${gpus === '1' ? '' : 's'}`),
    cpus && `${cpus} CPU${cpus === '1' ? '' : 's'}`,
    memory && `${memory} of memory`,
    ...Object.entries({ network, namespace, partition }).map(([key, value]) => value && `the ${key} ${value}`),
    ...mounts.map((mount) => `the mount ${mount}`),
    flags.length > 0 && `the flags ${quote(...flags)}`,
  ].filter((part) => typeof part === 'string');
}
