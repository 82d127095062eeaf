// One file for each lease. It is written before the engine is asked, so that a killed envhop leaves nothing unknown.
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { stateFolder } from '../base/folders.ts';
import { traceDropped } from '../base/trace.ts';
import { StateFile } from '../config/state-file.ts';
import { isContainerId } from '../hops/containers.ts';
import { isLeaseName } from '../hops/lease.ts';
import { type Target, targetOf } from '../hops/target.ts';

const text = z.string().optional();
const texts = z.array(z.string()).readonly().optional();
const who = z.enum(['person', 'agent']);

const leaseSchema = z.object({
  /** Its target id. While it is `creating`, that may not be final. */
  id: z.string(),
  name: z.string().refine(isLeaseName),
  /** The id of the target that it was created in. */
  host: z.string(),
  engine: z.string(),
  /** With `engineId`, what tells it from anything else of the same name. */
  label: z.string().regex(/^[0-9a-f]+$/),
  engineId: text,
  scope: text,
  template: text,
  spec: z.object({
    ...{ image: text, gpus: text, cpus: text, memory: text, network: text, namespace: text, partition: text },
    ...{ mounts: texts, flags: texts },
  }),
  ttlSeconds: z.int(),
  idleSeconds: z.int(),
  createdBy: who,
  /** An image that an agent chose gets nothing from `pass_env`. */
  imageChosenBy: who,
  /** Its plan's. If not, a grant to create was not enough for it, and is not enough to enter it. */
  mayBeUnattended: z.boolean(),
  /** It holds files that no pull brings, such as a run's artifacts. So it is removed only when somebody asks. */
  holdsResults: z.boolean().optional(),
  /** The conversation or worker that it ends with. */
  owner: text,
  /** Of the envhop that waits for it to be created. */
  pid: z.int().positive().optional(),
  /** When it began to run; before that, when it was asked for. */
  since: z.iso.datetime(),
  /** As last seen. One that has `ended` is remembered for its owner, or for the copies that it left on its host. */
  state: z.enum(['creating', 'running', 'stopped', 'ended']),
  /** Why it has stopped or ended, such as "it reached its ttl of 8h". */
  reason: text,
  /** It has stopped, and was found to hold work that is not home. */
  hasWork: z.boolean().optional(),
});

export type Lease = Readonly<z.infer<typeof leaseSchema>>;
export type Who = z.infer<typeof who>;

/** Fewer digits could be another container's name by chance. */
const SHORTEST_ID = 6;

const folder = (): string => join(stateFolder(), 'leases');
const fileOf = (name: string) => new StateFile(join(folder(), `${name}.json`), 1, leaseSchema);

export async function saveLease(lease: Lease): Promise<Lease> {
  await fileOf(lease.name).write(lease);
  return lease;
}

/** Runs `work` while no other envhop counts the leases. */
export async function whileCounting<Result>(work: () => Promise<Result>): Promise<Result> {
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  const retries = { retries: 200, minTimeout: 10, maxTimeout: 100 };
  const release = await lock(folder(), { lockfilePath: join(folder(), 'lock'), retries });
  return work().finally(release);
}

export const forgetLease = ({ name }: Lease): void => rmSync(fileOf(name).path, { force: true });

export const leaseNamed = (name: string): Lease | undefined => (isLeaseName(name) ? fileOf(name).read() : undefined);

/** Oldest first, with those that have ended. `onProblem` hears of a file that cannot be read. */
export function readLeases(onProblem?: (message: string) => void): Lease[] {
  const files = existsSync(folder()) ? readdirSync(folder()) : [];
  const leases = files.flatMap((file) => {
    try {
      return leaseNamed(file.replace(/\.json$/, '')) ?? [];
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      traceDropped("reading a lease's record", error);
      onProblem?.(error.message);
      return [];
    }
  });
  return leases.sort((one, other) => (one.since < other.since ? -1 : 1));
}

/** Whether the target with this id is the lease, or is entered from it. */
export const isWithin = (id: string, lease: Lease): boolean => `${id}>`.startsWith(`${lease.id}>`);

/**
 * Another alias of the host, or a container's id in place of its name, leads into a lease too.
 * Returns the target's id by way of the lease's own, or nothing if it is not in the lease.
 */
export function idByWayOf(lease: Lease, id: string): string | undefined {
  if (isWithin(id, lease)) return id;
  const { name, engineId = '' } = lease;
  const isItsId = (word: string) => word.length >= SHORTEST_ID && isContainerId(engineId) && engineId.startsWith(word);
  const hops = id.split('>');
  const index = hops.findIndex((hop) => hop.split(/[:/@]/).some((word) => word === name || isItsId(word)));
  return index < 0 ? undefined : [lease.id, ...hops.slice(index + 1)].join('>');
}

/** The innermost lease that a target is, or is entered from. It may have ended. No target is asked. */
export function leaseAround(target: Target): Lease | undefined {
  const around = readLeases().filter((lease) => isWithin(target.id, lease));
  return around.sort((one, other) => one.id.length - other.id.length).at(-1);
}

export const leasesOf = (owner: string): Lease[] =>
  readLeases().filter((lease) => lease.owner === owner && lease.state !== 'ended');

/** Names what ends a target's jobs with their link. An allocation that is a lease keeps them. */
export const endedWithLinkBy = ({ hops }: Target): string | undefined =>
  hops.find(({ endsJobs }, index) => endsJobs && !isLease(targetOf(hops.slice(0, index + 1))))?.endsJobs;

const isLease = (target: Target): boolean => leaseAround(target)?.id === target.id;
