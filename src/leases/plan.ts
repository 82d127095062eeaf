// From flags, a tool's arguments or a template to what will be created. Nothing here connects.
import { parseDuration } from '../base/duration.ts';
import { EnvhopError } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { plainLine } from '../base/text.ts';
import { readSettings } from '../config/settings.ts';
import { readTemplate, type Spec, type Template } from '../config/templates.ts';
import { isApptainerPath } from '../hops/apptainer-creator.ts';
import type { Creator, Limits } from '../hops/creation.ts';
import type { Target } from '../hops/target.ts';
import { creatorOf, defaultCreators } from './engines.ts';
import type { Lease, Who } from './records.ts';

/** What is set here wins over the template. Mounts and flags add to the template's. */
export interface LeaseRequest extends Omit<Template, 'unattended'> {
  readonly template?: string;
}

export interface LeasePlan extends Limits {
  readonly host: Target;
  readonly template: string | undefined;
  /** The first of these that the host has creates it. */
  readonly creators: readonly [Creator, ...Creator[]];
  readonly spec: Spec;
  readonly createdBy: Who;
  readonly imageChosenBy: Who;
  /** It has mounts, flags or the host's network. */
  readonly hasPrivileges: boolean;
  readonly isIsolated: boolean;
  /** A grant to create is enough for it. Otherwise the person is asked each time. */
  readonly mayBeUnattended: boolean;
}

const DEFAULT_TTL = '8h';
const DEFAULT_IDLE = '1h';
const FOR_AGENTS = ['image', 'gpus', 'cpus', 'memory', 'ttl', 'idle'];
/** Podman and Apptainer also take a path, or a transport that leads to one, as an image. */
const NAMES_FILE =
  /^[/~.]|:\/|\.\.|\.(sif|simg|img|sqsh)$|^(dir|oci|sif|ostree|tarball|instance|[a-z]+-(archive|daemon|storage)):/i;

/** `by` is `agent` for a model's call, and for a command in an agent's shell. */
export function planLease(host: Target, { template: name, ...request }: LeaseRequest, by: Who): LeasePlan {
  const asked = readTemplate(request, (key, fault) => new EnvhopError('invalid-input', `${key} ${fault}.`));
  const template = name === undefined ? {} : templateNamed(name);
  if (by === 'agent') refuseWidening(asked, template, name);
  const { engine, ttl = DEFAULT_TTL, idle = DEFAULT_IDLE, unattended = false, ...spec } = merged(template, asked);
  const creators = creatorsFor(engine, spec);
  const hasPrivileges = isPrivileged(spec);
  return {
    host,
    template: name?.toLowerCase(),
    creators,
    spec,
    ttlSeconds: secondsIn(ttl),
    idleSeconds: secondsIn(idle),
    createdBy: by,
    imageChosenBy: asked.image === undefined ? 'person' : by,
    hasPrivileges,
    isIsolated: isIsolatedLease({ engine: creators[0].kind, spec }),
    mayBeUnattended: unattended || !hasPrivileges,
  };
}

/** Whether it is a container with no privileges, so that what runs in it cannot reach the host's files. */
export const isIsolatedLease = ({ engine, spec }: Pick<Lease, 'engine' | 'spec'>): boolean =>
  creatorOf(engine).isContainer && !isPrivileged(spec);

const isPrivileged = ({ mounts = [], flags = [], network }: Spec): boolean =>
  mounts.length + flags.length > 0 || /^(host$|container:|ns:)/.test(network ?? '');

const secondsIn = (duration: string): number => parseDuration(duration) ?? 0;

function templateNamed(name: string): Template {
  const { templates } = readSettings();
  const template = templates.get(name.toLowerCase());
  if (template) return template;
  const known =
    templates.size > 0
      ? `There are ${[...templates.keys()].join(', ')}.`
      : `${settingsFile()} has no [templates.NAME].`;
  throw new EnvhopError('not-found', `There is no template "${plainLine(name, 80)}". ${known}`);
}

function merged(template: Template, asked: Template): Template {
  const lists = (['mounts', 'flags'] as const).map((key) => [key, [...(template[key] ?? []), ...(asked[key] ?? [])]]);
  const entries = Object.entries({ ...template, ...asked, ...Object.fromEntries(lists) });
  return Object.fromEntries(entries.filter(([, value]) => !Array.isArray(value) || value.length > 0));
}

/** An agent takes a template as the person wrote it, and can only shorten a limit. */
function refuseWidening(asked: Template, template: Template, name: string | undefined): void {
  const refuse = (what: string) =>
    new EnvhopError('refused', `An agent cannot ${what}. The person can, in a template of their config.toml.`);
  const keys = Object.keys(asked).filter((key) => key !== 'network' || asked.network !== 'none');
  const forbidden = keys.find((key) => !FOR_AGENTS.includes(key));
  if (forbidden) throw refuse(`set a lease's ${forbidden}`);
  for (const [key, most] of [
    ['ttl', template.ttl ?? DEFAULT_TTL] as const,
    ['idle', template.idle ?? DEFAULT_IDLE] as const,
  ]) {
    if (secondsIn(asked[key] ?? most) > secondsIn(most)) throw refuse(`set ${key} to more than ${most}`);
  }
  if (asked.image !== undefined && NAMES_FILE.test(asked.image)) throw refuse('take an image from a file of the host');
  // A template such as one that only names a namespace leaves the image open.
  const isOpen = (key: string) => key === 'image' && template.image === undefined && !isPrivileged(template);
  const changed = name && keys.find((key) => key !== 'ttl' && key !== 'idle' && !isOpen(key));
  if (changed) throw refuse(`change the ${changed} of the template ${name}`);
}

function impliedEngine({ partition, namespace, image = '' }: Spec): string | undefined {
  if (partition) return 'slurm';
  if (namespace) return 'k8s';
  return isApptainerPath(image) ? 'apptainer' : undefined;
}

function creatorsFor(engine: string | undefined, spec: Spec): [Creator, ...Creator[]] {
  const implied = engine ?? impliedEngine(spec);
  const candidates = implied ? [creatorOf(implied)] : defaultCreators();
  const unfit = (creator: Creator) => {
    const key = Object.keys(spec).find((one) => !creator.takes.some((taken) => taken === one));
    return key ? `${creator.kind} takes no ${key}` : creator.refuse?.(spec);
  };
  const [first, ...rest] = candidates.filter((creator) => !unfit(creator));
  if (!first) {
    const faults = new Set(candidates.map(unfit));
    throw new EnvhopError('invalid-input', `This lease cannot be created: ${[...faults].join(', and ')}.`);
  }
  if (first.isContainer && spec.image === undefined)
    throw new EnvhopError(
      'invalid-input',
      `Name an image for the ${first.noun}, such as python:3, or a template with one.`,
    );
  return [first, ...rest];
}
