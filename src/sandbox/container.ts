import { EnvhopError } from '../base/error.ts';
import { parseHop, type Target, targetOf } from '../hops/target.ts';
import { explainFailure } from '../link/errors.ts';
import { type Host, runLongStep, runStep } from './host.ts';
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

export interface Blueprint {
  readonly image: string;
  readonly workspace: string | undefined;
  readonly dockerArgs: readonly string[];
  readonly choices: string;
}

const LABELS = { store: 'envhop.store', choices: 'envhop.choices' };
const FIELDS = ['.ID', '.Names', '.State', `.Label "${LABELS.choices}"`, `.Label "${LABELS.store}"`];

// Under rootless Docker, the host's user is the container's root.
const CREATE = `case $(docker info --format '{{.SecurityOptions}}' 2>/dev/null) in
  *rootless*) user=0:0 ;; *) user=$(id -u):$(id -g) ;; esac
exec docker run --user "$user" "$@"`;

// Runs as root, once. The image knows nothing of the host's user, who needs a home and, for git and ssh, a name.
const FURNISH = `uid=$1 gid=$2 home=$3; shift 3
for folder; do
  mkdir -p "$folder" && { chown "$uid:$gid" "$folder" 2>/dev/null || chmod 777 "$folder"; } || exit
done
while IFS=: read -r _ _ known _; do [ "$known" = "$uid" ] && exit; done </etc/passwd
echo "sandbox:x:$uid:$gid::$home:/bin/sh" >>/etc/passwd; :`;

export const sandboxTarget = (host: Target, name: SandboxName): Target =>
  targetOf([...host.hops, parseHop(`docker:${name}`)]);

export async function listContainers({ machine }: Host): Promise<Container[]> {
  const format = FIELDS.map((field) => `{{${field}}}`).join('\t');
  const { status, stdout, stderr } = await machine.link.run('docker ps --all --no-trunc --format "$1"', [format]);
  if (status !== 0) {
    const { cause, advice } = explainFailure(parseHop('docker:any'), stderr);
    throw new EnvhopError(`Cannot use Docker on ${machine.target.id}: ${cause}. ${advice}`);
  }
  return [...stdout.toString().matchAll(/^(\w+)\t(\S+)\t(\w+)\t(\S*)\t(.*)$/gm)].map(
    ([, id = '', name = '', state = '', choices = '', store = '']) => ({ id, name, state, choices, store }),
  );
}

/** Returns the sandbox's container. One that merely has its name is refused, so that it is never used or removed. */
export async function findContainer(host: Host, name: SandboxName): Promise<Container | undefined> {
  const container = (await listContainers(host)).find((candidate) => candidate.name === name);
  if (!container || container.store === storePath(host, name)) return container;
  const what = container.store ? 'a sandbox of another account or ENVHOP_HOME' : 'not a sandbox';
  throw new EnvhopError(`The container ${name} on ${host.machine.target.id} is ${what}. Choose another name.`);
}

export async function createContainer(host: Host, name: SandboxName, blueprint: Blueprint): Promise<void> {
  const { image, workspace, dockerArgs, choices } = blueprint;
  const store = storePath(host, name);
  const args = [
    ...Object.entries(AGENT_HOMES).map(([variable, path]) => `--env=${variable}=${path}`),
    ...dockerArgs,
    `--name=${name}`,
    `--label=${LABELS.store}=${store}`,
    `--label=${LABELS.choices}=${choices}`,
    bind(store, INSIDE.store),
    ...(workspace ? [bind(workspace, INSIDE.workspace)] : []),
    `--workdir=${INSIDE.workspace}`,
    // A shell that waits for input keeps any image running, and the init process reaps what commands leave.
    ...['--detach', '--interactive', '--init', '--entrypoint=sh', '--', image],
  ];
  await runLongStep(host.machine, `create the sandbox ${name}`, CREATE, args);
}

/** `ids` are the uid and gid that commands run as. */
export async function furnishContainer(host: Host, name: SandboxName, ids: string[], folders: string[]) {
  const argv = ['docker', 'exec', '--user=0', '--', name, 'sh', '-c', FURNISH, 'sh', ...ids, INSIDE.home, ...folders];
  await runStep(host.machine, `make ${INSIDE.home} in the sandbox ${name}`, '"$@"', argv);
}

export async function startContainer(host: Host, { id, name, state }: Container): Promise<void> {
  if (state === 'running') return;
  const verb = state === 'paused' ? 'unpause' : 'start';
  await runLongStep(host.machine, `start the sandbox ${name}`, 'docker "$@"', [verb, id]);
}

export async function removeContainer(host: Host, { id, name }: Container): Promise<void> {
  await runLongStep(host.machine, `remove the sandbox ${name}`, 'docker rm --force --volumes "$1"', [id]);
}

/** Unlike --volume, this never creates a missing folder. Its value is CSV. */
const bind = (source: string, target: string): string =>
  `--mount=type=bind,"source=${source.replaceAll('"', '""')}",target=${target}`;
