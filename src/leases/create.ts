import { EnvhopError, hasCode } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { newNonce } from '../base/nonce.ts';
import { dropError } from '../base/trace.ts';
import { readSettings } from '../config/settings.ts';
import type { Creator } from '../hops/creation.ts';
import { parseHop, targetOf } from '../hops/target.ts';
import { limitsCommand, type WaitOptions } from '../machine/creation.ts';
import type { Machines } from '../machine/machines.ts';
import { engineOf, wantedOf } from './engines.ts';
import type { LeasePlan } from './plan.ts';
import { forgetLease, type Lease, leasesOf, saveLease } from './records.ts';
import { tidyLeases } from './tidy.ts';

export interface CreateOptions extends WaitOptions {
  /** The conversation or worker that it belongs to. An owner holds at most `max_leases`. */
  readonly owner?: string | undefined;
}

/** The owner of each creation that is under way in this process, and perhaps has no record yet. */
const underWay = new Map<string, string | undefined>();

/**
 * Returns once the lease runs. It checks no grant, and does not enter the lease.
 * If it fails or is aborted, nothing is left that `envhop leases` does not show.
 */
export async function createLease(machines: Machines, plan: LeasePlan, options: CreateOptions = {}): Promise<Lease> {
  const label = newNonce();
  await unlessAborted(machines.to(plan.host).open(), options.signal);
  const tidying = tidyLeases(machines, plan.host).catch(dropError('tidying leases'));
  try {
    if (options.owner !== undefined && isFull(options.owner)) await tidying;
    if (options.owner !== undefined && isFull(options.owner)) throw tooMany(options.owner);
    underWay.set(label, options.owner);
    return await createWithAny(plan, (creator) => createWith(machines, creator, { ...plan, label }, options));
  } finally {
    underWay.delete(label);
    await tidying;
  }
}

/** An engine that is missing or does not answer gives way to the next. */
async function createWithAny(plan: LeasePlan, create: (creator: Creator) => Promise<Lease>): Promise<Lease> {
  const errors: unknown[] = [];
  for (const creator of plan.creators) {
    try {
      return await create(creator);
    } catch (error) {
      if (plan.creators.length === 1 || !hasCode(error, 'missing-program', 'unreachable')) throw error;
      errors.push(error);
    }
  }
  const clients = plan.creators.map(({ client }) => client).join(', ');
  const none = `Cannot create a container on ${plan.host.id}: it has none of ${clients}. Install one, or put it on PATH.`;
  throw errors.find((error) => hasCode(error, 'unreachable')) ?? new EnvhopError('missing-program', none);
}

async function createWith(
  machines: Machines,
  { kind }: Creator,
  plan: LeasePlan & { readonly label: string },
  options: CreateOptions,
): Promise<Lease> {
  const { host, label, template, spec, ttlSeconds, idleSeconds, createdBy, imageChosenBy } = plan;
  const name = `envhop-${newNonce().slice(0, 6)}`;
  const asked = await saveLease({
    id: [...host.hops.map(({ id }) => id), `${kind}:${name}`].join('>'),
    ...{ name, host: host.id, engine: kind, label, template, spec, ttlSeconds, idleSeconds, createdBy, imageChosenBy },
    ...{ owner: options.owner, pid: process.pid, since: new Date().toISOString(), state: 'creating' },
  });
  const limits = { ttlSeconds, idleSeconds };
  const request = { ...wantedOf(asked), limits, command: limitsCommand(name, limits) };
  const created = await engineOf(machines, asked)
    .create(request, options)
    .catch((error: unknown) => {
      if (!hasCode(error, 'link-lost')) forgetLease(asked);
      throw error;
    });
  const { id } = targetOf([...host.hops, parseHop(`${kind}:${created.hopName}`)]);
  const { id: engineId, scope } = created;
  return saveLease({ ...asked, id, engineId, scope, since: new Date().toISOString(), state: 'running' });
}

function isFull(owner: string): boolean {
  const labels = new Set(leasesOf(owner).map(({ label }) => label));
  for (const [label, whose] of underWay) if (whose === owner) labels.add(label);
  return labels.size >= readSettings().maxLeases;
}

function tooMany(owner: string): EnvhopError {
  const ids = leasesOf(owner).map(({ id }) => id);
  return new EnvhopError(
    'over-limit',
    `This conversation holds as many leases as it may (${ids.join(', ')}). Use one of them, or end one with ` +
      `\`envhop rm ID\`. The person can raise max_leases in ${settingsFile()}.`,
  );
}

function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
