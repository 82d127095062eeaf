import { EnvhopError, messageOf, reworded } from '../base/error.ts';
import { newNonce } from '../base/nonce.ts';
import { parseHop, type Target, targetOf } from '../hops/target.ts';
import { creatorOf } from '../leases/engines.ts';
import { Engine } from '../machine/creation.ts';
import type { Machines } from '../machine/machines.ts';
import { askDocker, containerUser } from '../machine/sandboxes.ts';
import { runLongStep } from '../machine/steps.ts';
import type { Host } from './host.ts';
import type { SandboxName } from './name.ts';
import { storePath } from './store.ts';

/** Paths inside every sandbox. They never change, since agents find conversations by their working folder. */
export const INSIDE = { home: '/home/sandbox', workspace: '/workspace', store: '/envhop/history' } as const;

export const AGENT_HOMES = {
  HOME: INSIDE.home,
  CODEX_HOME: `${INSIDE.home}/.codex`,
  CLAUDE_CONFIG_DIR: `${INSIDE.home}/.claude`,
} as const;

export interface Container {
  readonly id: string;
  readonly name: string;
  /** Docker's word, such as `running` or `exited`. */
  readonly state: string;
  /** Empty unless the container is a sandbox. */
  readonly store: string;
  /** A digest of each choice that it was created with. */
  readonly choices: string;
}

export interface ContainerSpec {
  readonly name: SandboxName;
  readonly image: string;
  readonly workspace: string | undefined;
  readonly dockerArgs: readonly string[];
  readonly choices: string;
}

const LABELS = { store: 'envhop.store', choices: 'envhop.choices' };
const FIELDS = ['.ID', '.Names', '.State', `.Label "${LABELS.choices}"`, `.Label "${LABELS.store}"`];

export const ELSEWHERE = 'If the Docker context is another machine, name that machine instead: --on ssh:HOST.';

export const sandboxTarget = (host: Target, name: SandboxName): Target =>
  targetOf([...host.hops, parseHop(`docker:${name}`)]);

export async function listContainers({ machine }: Host): Promise<Container[]> {
  const format = FIELDS.map((field) => `{{${field}}}`).join('\t');
  const listing = await askDocker(machine, ['ps', '--all', '--no-trunc', '--format', format]);
  return [...listing.matchAll(/^(\w+)\t(\S+)\t(\w+)\t(\S*)\t(.*)$/gm)].map(
    ([, id = '', name = '', state = '', choices = '', store = '']) => ({ id, name, state, choices, store }),
  );
}

/** Returns the sandbox's container. One that merely has its name is refused, so that it is never used or removed. */
export async function findContainer(host: Host, name: SandboxName): Promise<Container | undefined> {
  const container = (await listContainers(host)).find((candidate) => candidate.name === name);
  if (!container || container.store === storePath(host, name)) return container;
  const what = container.store ? 'a sandbox of another account or ENVHOP_HOME' : 'not a sandbox';
  throw new EnvhopError(
    'conflict',
    `The container ${name} on ${host.machine.target.id} is ${what}. Choose another name.`,
  );
}

/** Fails with the code `conflict` if the name is taken, and leaves nothing behind. */
export async function createContainer(
  machines: Machines,
  host: Host,
  { name, image, workspace, dockerArgs, choices }: ContainerSpec,
  onProgress: (text: string) => void,
): Promise<void> {
  const store = storePath(host, name);
  const flags = [
    `--user=${await containerUser(host.machine)}`,
    ...Object.entries(AGENT_HOMES).map(([variable, path]) => `--env=${variable}=${path}`),
    ...dockerArgs,
    `--label=${LABELS.store}=${store}`,
    `--label=${LABELS.choices}=${choices}`,
    bind(store, INSIDE.store),
    ...(workspace ? [bind(workspace, INSIDE.workspace)] : []),
    `--workdir=${INSIDE.workspace}`,
    // A shell that waits for input keeps any image running, and the init process reaps what commands leave.
    ...['--interactive', '--init'],
  ];
  const engine = new Engine(machines, host.machine.target, creatorOf('docker'));
  try {
    await engine.create({ name, label: newNonce(), spec: { image, flags }, command: ['sh'] }, { onProgress });
  } catch (error) {
    // Docker's own words.
    throw /bind source path/.test(messageOf(error)) ? reworded(error, `${messageOf(error)} ${ELSEWHERE}`) : error;
  }
}

export async function startContainer(host: Host, { id, name, state }: Container): Promise<void> {
  if (state === 'running') return;
  const verb = state === 'paused' ? 'unpause' : 'start';
  await runLongStep(host.machine, `start the sandbox ${name}`, ['docker', verb, id]);
}

export async function removeContainer(host: Host, { id, name }: Container): Promise<void> {
  await runLongStep(host.machine, `remove the sandbox ${name}`, ['docker', 'rm', '--force', '--volumes', id]);
}

/** Unlike --volume, this never creates a missing folder, and takes a path with a colon. Its value is CSV. */
const bind = (source: string, target: string): string =>
  `--mount=type=bind,"source=${source.replaceAll('"', '""')}",target=${target}`;
