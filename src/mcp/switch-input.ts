import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { MAX_SETUP } from '../config/target-settings.ts';
import { HOP_KINDS } from '../hops/kinds.ts';
import { resolveTarget } from '../hops/names.ts';
import { explainingSyntax, isLocal, LOCAL, parseHop, type Target, targetOf } from '../hops/target.ts';
import type { LeaseRequest } from '../leases/plan.ts';

/** Models send null for an argument that they do not use. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional());

const TARGET = `"local", "ssh", "docker", or a whole id such as "ssh:box>docker:app". Other hops: podman:NAME, sudo:USER, \
compose:[PROJECT/]SERVICE, devcontainer:FOLDER, k8s:[NAMESPACE/]POD[/CONTAINER][@CONTEXT], slurm:JOBID, apptainer:NAME`;

// Strict, because a misspelt `container` would otherwise land the caller on the host.
export const switchInput = z.strictObject({
  target: z.string().describe(TARGET),
  host: optional(z.string().describe('SSH alias or [user@]host[:port]')),
  container: optional(z.string().describe('Container name; on host, if given')),
  extend: optional(z.literal('current').describe('Go on from your current target, not local')),
  cwd: optional(z.string().describe('Existing working folder there')),
  bring: optional(z.boolean().describe('Take the local project along to run or change it, in a synced copy')),
  setup: optional(z.string().max(MAX_SETUP).describe('Such as ". venv/bin/activate"; holds for later commands')),
  cmd: optional(z.string().describe('First command to run there; saves a call')),
  image: optional(z.string().describe('Create a fresh container from it on target, and enter that')),
  gpus: optional(
    z
      .preprocess((value) => (typeof value === 'number' ? String(value) : value), z.string())
      .describe('"all" or a count'),
  ),
  template: optional(z.string().describe('From env_list, in place of image')),
});

type SwitchInput = z.infer<typeof switchInput>;

/** What to create in the target, if anything. */
export function leaseFrom({ image, gpus, template }: SwitchInput): LeaseRequest | undefined {
  if (image !== undefined || template !== undefined) return { image, gpus, template };
  if (gpus !== undefined) throw new EnvhopError('invalid-input', 'gpus is for a new container, so it needs image.');
  return undefined;
}

/** Where to go, or for a lease where to create it. */
export function targetFrom(input: SwitchInput, current: Target): Target {
  if (leaseFrom(input) && input.container !== undefined)
    throw new EnvhopError('invalid-input', 'Leave out container: envhop names the one that it creates.');
  // "docker" beside an image means a new container: on the host, or where the thread is, or on this machine.
  if (leaseFrom(input) && input.target.toLowerCase() === 'docker')
    return input.host ? targetFrom({ ...input, target: 'ssh' }, current) : input.extend ? current : LOCAL;
  const isKind = HOP_KINDS.some(({ kind }) => kind === input.target.toLowerCase());
  const named = isKind ? fromParts(input) : fromId(input);
  if (isLocal(named)) return LOCAL;
  const hops = [...(input.extend ? current.hops : []), ...named.hops];
  return explainingSyntax(hops.map((hop) => hop.id).join('>'), 'target', () => targetOf(hops));
}

function fromParts({ target, host, container }: SwitchInput): Target {
  const kind = target.toLowerCase();
  const [needed, value] = kind === 'ssh' ? ['host', host] : ['container', container];
  if (value === undefined) throw new EnvhopError('invalid-input', `target "${target}" needs ${needed}.`);
  const hops = [host && `ssh:${host}`, container && `${kind === 'ssh' ? 'docker' : kind}:${container}`].filter(
    (hop) => hop !== undefined,
  );
  return targetOf(hops.map((hop) => explainingSyntax(hop, 'target', () => parseHop(hop))));
}

/** `host` and `container` may repeat what the id says, but not contradict it. */
function fromId({ target, host, container }: SwitchInput): Target {
  const named = resolveTarget(target);
  const has = (kinds: RegExp, name?: string) => !name || named.hops.some(({ id }) => id.replace(kinds, '') === name);
  if (has(/^ssh:/, host) && has(/^(?!ssh:)\w+:/, container)) return named;
  throw new EnvhopError(
    'invalid-input',
    'Give either a whole id as target, or "ssh" or "docker" with host and container; not both.',
  );
}
