import { unlessAborted } from '../base/abort.ts';
import { EnvhopError, hasCode } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { newNonce } from '../base/nonce.ts';
import { dropError } from '../base/trace.ts';
import { readSettings } from '../config/settings.ts';
import type { Creator, WaitOptions } from '../hops/creation.ts';
import { childOf, type Target } from '../hops/target.ts';
import { limitsCommand } from '../machine/creation.ts';
import type { Machines } from '../machine/machines.ts';
import { record } from '../policy/audit.ts';
import { engineOf, idOf, wantedOf } from './engines.ts';
import type { LeasePlan } from './plan.ts';
import { forgetLease, type Lease, leasesOf, saveLease, whileCounting } from './records.ts';
import { type TidyOptions, tidyLeases } from './tidy.ts';
import { describePlan } from './wording.ts';

export interface CreateOptions
  extends WaitOptions,
    Pick<TidyOptions, 'onTidied'>,
    Pick<Lease, 'owner' | 'holdsResults'> {
  /** Gets the target that it will be, as far as that is known before the engine is asked. It may throw. */
  admit?(target: Target): void;
}

/**
 * Returns once the lease runs. It checks no grant, and does not enter the lease.
 * If it fails or is aborted, nothing is left that `envhop leases` does not show.
 */
export async function createLease(machines: Machines, plan: LeasePlan, options: CreateOptions = {}): Promise<Lease> {
  await unlessAborted(machines.to(plan.host).open(), options.signal);
  const tidying = tidyLeases(machines, plan.host, options).catch(dropError('tidying leases'));
  try {
    if (options.owner !== undefined && isFull(options.owner)) await tidying;
    return await createWithAny(plan, (creator) => createWith(machines, creator, plan, options));
  } finally {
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

async function createWith(machines: Machines, creator: Creator, plan: LeasePlan, options: CreateOptions) {
  const asked = await recordRequest(creator, plan, options);
  const limits = { ttlSeconds: plan.ttlSeconds, idleSeconds: plan.idleSeconds };
  const request = { ...wantedOf(asked), limits, command: limitsCommand(asked.name, limits, creator) };
  const created = await engineOf(machines, asked)
    .create(request, options)
    .catch(async (error: unknown) => {
      if (hasCode(error, 'link-lost')) await saveLease({ ...asked, pid: undefined });
      else forgetLease(asked);
      throw error;
    });
  const { id: engineId, scope } = created;
  const since = new Date().toISOString();
  const id = idOf(asked, created);
  record({ thread: asked.owner, target: id, action: 'lease', detail: describePlan(plan), result: 'created' });
  return saveLease({ ...asked, id, engineId, scope, since, pid: undefined, state: 'running' });
}

function recordRequest({ kind }: Creator, plan: LeasePlan, { owner, holdsResults, admit }: CreateOptions) {
  const { host, template, spec, ttlSeconds, idleSeconds, createdBy, imageChosenBy, mayBeUnattended } = plan;
  const name = `envhop-${newNonce().slice(0, 6)}`;
  // Slurm's hops take a number, which is not known yet.
  const target = childOf(host, `${kind}:${name}`);
  if (target) admit?.(target);
  const lease: Lease = {
    id: [...host.hops.map(({ id }) => id), `${kind}:${name}`].join('>'),
    ...{ name, host: host.id, engine: kind, label: newNonce(), template, spec, ttlSeconds, idleSeconds },
    ...{ createdBy, imageChosenBy, mayBeUnattended, holdsResults, owner },
    ...{ pid: process.pid, since: new Date().toISOString(), state: 'creating' },
  };
  if (owner === undefined) return saveLease(lease);
  return whileCounting(() => (isFull(owner) ? Promise.reject(tooMany(owner)) : saveLease(lease)));
}

const isFull = (owner: string): boolean => leasesOf(owner).length >= readSettings().maxLeases;

function tooMany(owner: string): EnvhopError {
  const ids = leasesOf(owner).map(({ id }) => id);
  return new EnvhopError(
    'over-limit',
    `This conversation holds as many leases as it may (${ids.join(', ')}). Use one of them, or end one with ` +
      `\`envhop rm ID\`. The person can raise max_leases in ${settingsFile()}.`,
  );
}
