// Creation for Docker and Podman, whose clients take the same arguments.

import { type Script, scriptArgv } from '../base/script.ts';
import { count, lastLine, plainLine } from '../base/text.ts';
import { isContainerId, splitContext } from './containers.ts';
import {
  type Created,
  type CreateRequest,
  type Creator,
  EngineError,
  type Identified,
  LABEL,
  type Near,
} from './creation.ts';
import { type Trouble, troubleIn } from './engine-trouble.ts';
import { firstMatch, type Known, NO_SHELL, rowsOf } from './hop.ts';

export interface ContainerEngine {
  readonly client: string;
  /** Runs the client, after a line that names its context. */
  readonly call: Script;
  /** The variable that chooses a context. */
  readonly contextVariable: string;
  gpuFlags(gpus: string): string[];
  /** What the client prints when the engine cannot be used at all. */
  readonly unusable: Known;
}

const NOT_PULLED = /No such image|image not known/i;
const GONE = /no such container|no container with/i;

const troubleOf = (client: string, image: string): Trouble[] => [
  [/name .* is already in use/, 'conflict', 'its name is taken', ''],
  [
    /"sh": executable file not found|executable file `sh` not found/,
    'unsupported',
    `${image} has no \`sh\``,
    NO_SHELL[1],
  ],
  [
    /could not select device driver|unresolvable CDI devices|no known GPU vendor|nvidia-container-cli|stat nvidia\.com/,
    'unsupported',
    `${client} has no such GPUs to give`,
    "Check that `nvidia-smi` works there, and that NVIDIA's Container Toolkit is set up.",
  ],
  [
    /no space left on device|disk quota exceeded/i,
    'no-space',
    "the engine's disk is full",
    `See \`${client} system df\`.`,
  ],
  [
    /toomanyrequests/,
    'over-limit',
    "the registry's limit on pulls is reached",
    `Wait, or use \`${client} login\` there.`,
  ],
  [
    /no matching manifest|no image found in (manifest list|image index)/,
    'not-found',
    `the image ${image} is not built for that host's processor`,
    'Choose another image.',
  ],
  [
    /manifest unknown|repository does not exist|access to the resource is denied|failed to resolve reference.*not found/,
    'not-found',
    `there is no image ${image}, or it is private`,
    `Check its name and tag, or use \`${client} login\` there.`,
  ],
  [
    /short-name/,
    'not-found',
    `there is no image ${image}, and Podman does not know which registry to ask`,
    'Name it in full, as in docker.io/library/python:3.',
  ],
  [/invalid reference format/, 'invalid-input', `${image} is not the name of an image`, 'Write it like python:3.'],
];

export function containerCreator(engine: ContainerEngine): Creator {
  const { client } = engine;
  const inScope = (scope: string | undefined, ...args: string[]) => [
    ...(scope ? ['env', `${engine.contextVariable}=${scope}`] : []),
    client,
    ...args,
  ];
  const act = async (near: Near, { id, scope }: Identified, args: string[], harmless?: RegExp) => {
    const { status, stderr } = await near.run(inScope(scope, ...args, '--', id));
    if (status !== 0 && !harmless?.test(stderr)) throw failure(engine, stderr);
  };
  return {
    kind: client,
    noun: 'container',
    client,
    isContainer: true,
    isDefault: true,
    hasUniqueNames: true,
    takes: ['image', 'gpus', 'cpus', 'memory', 'mounts', 'network', 'flags'],
    refuse: ({ gpus }) => (gpus?.includes(':') ? "a container's GPUs are all, a count, or device=0,1" : undefined),
    async create(near, request) {
      // The pull is a call of its own, which Ctrl-C can end with no container half made.
      const run = () => near.run(scriptArgv(engine.call, ...runArguments(engine, request)));
      let answer = await run();
      if (answer.status !== 0 && NOT_PULLED.test(answer.stderr)) {
        await pull(engine, near, request);
        answer = await run();
      }
      const [scope, output] = splitContext(answer.stdout);
      const id = lastLine(output);
      if (answer.status !== 0 || !isContainerId(id)) throw failure(engine, answer.stderr, request.spec.image);
      return { hopName: request.name, id, scope, state: 'running' };
    },
    async find(near, { name, label, id, scope }) {
      const format = '{{.ID}}|{{.Names}}|{{.State}}|{{.Status}}';
      const args = ['ps', '--all', '--no-trunc', `--filter=label=${LABEL}=${label}`, `--format=${format}`];
      const answer = await near.run(scope ? inScope(scope, ...args) : scriptArgv(engine.call, ...args));
      if (answer.status !== 0) throw failure(engine, answer.stderr);
      const [context = scope, listing] = splitContext(answer.stdout);
      // An image that was committed from it passes the label on to other containers.
      const row = rowsOf(listing).find(([foundId, foundName]) => (id ? foundId === id : foundName === name));
      return row && createdFrom(row, context);
    },
    remove: (near, known) => act(near, known, ['rm', '--force', '--volumes'], GONE),
    disk: {
      start: (near, known) => act(near, known, ['start']),
      stop: (near, known) => act(near, known, ['stop', '-t', '2'], GONE),
    },
  };
}

function runArguments(engine: ContainerEngine, { name, label, spec, command, limits }: CreateRequest): string[] {
  const { image = '', gpus, cpus, memory, network, mounts = [], flags = [] } = spec;
  const [program, ...args] = command;
  const valued = Object.entries({ cpus, memory, network }).filter(([, value]) => value !== undefined);
  return [
    ...['run', '--detach', '--pull=never'],
    ...valued.map(([flag, value]) => `--${flag}=${value}`),
    ...(gpus ? engine.gpuFlags(gpus) : []),
    ...mounts.map(mountFlag),
    ...flags,
    // These follow the user's flags, which must neither undo a limit nor remove the work at one.
    ...(limits ? ['--restart=no', '--rm=false'] : []),
    ...[`--name=${name}`, `--label=${LABEL}=${label}`, `--entrypoint=${program}`, '--', image, ...args],
  ];
}

/** Unlike --volume, this never creates a missing folder. Its value is CSV. */
export function mountFlag(mount: string): string {
  const [source = '', target = source, mode] = mount.split(':');
  const fields = [`source=${source}`, `target=${target}`].map((field) =>
    /[",]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field,
  );
  return `--mount=type=${source.startsWith('/') ? 'bind' : 'volume'},${fields.join(',')}${mode === 'ro' ? ',readonly' : ''}`;
}

async function pull(engine: ContainerEngine, near: Near, { spec: { image = '', flags = [] } }: CreateRequest) {
  const layers = new Map<string, boolean>();
  const onLine = (line: string) => {
    const [, docker, podman] = /^([0-9a-f]{12}): |^Copying blob (?:sha256:)?([0-9a-f]{12})/.exec(line) ?? [];
    const layer = docker ?? podman;
    if (!layer) return;
    layers.set(layer, /Pull complete|Already exists/.test(line));
    // With no terminal, Podman says only when it starts on a layer.
    const done = docker ? `${[...layers.values()].filter(Boolean).length} of ` : '';
    near.progress(`Pulling ${image}: ${done}${count(layers.size, 'layer')}`);
  };
  near.progress(`Pulling ${image}`);
  const platform = flags.filter((flag, index) => /^--platform(=|$)/.test(flag) || flags[index - 1] === '--platform');
  const argv = [engine.client, 'pull', ...platform, '--', image];
  const { status, stderr } = await near.run(argv, { interruptible: true, onLine });
  if (status === 0) return;
  const cause = `the image ${image} is not there, and cannot be pulled: ${lastWords(stderr)}`;
  throw failure(
    engine,
    stderr,
    image,
    new EngineError('not-found', { cause, advice: 'Check its name, and that the host reaches its registry.' }),
  );
}

function createdFrom([id = '', hopName = '', state = '', status = '']: string[], scope: string | undefined): Created {
  if (/^(running|paused|up)/i.test(state)) return { hopName, id, scope, state: 'running' };
  const code = /^Exited \((\d+)\)/.exec(status)?.[1];
  const detail = code ? `exit code ${code}` : plainLine(state);
  return { hopName, id, scope, state: 'stopped', detail, exitCode: code ? Number(code) : undefined };
}

function failure({ client, unusable }: ContainerEngine, stderr: string, image = '', otherwise?: EngineError) {
  const whyUnusable = firstMatch(stderr, unusable);
  if (whyUnusable) return new EngineError('unreachable', whyUnusable);
  return (
    troubleIn(stderr, troubleOf(client, image)) ??
    otherwise ??
    new EngineError('failed', { cause: lastWords(stderr), advice: '' })
  );
}

/** Docker ends with a pointer to its help, and gives the cause before it. */
const lastWords = (stderr: string): string =>
  lastLine(stderr.replace(/^(See|Run) '.*--help'.*$|^Usage: .*$/gm, ''))
    .replace(/^(docker: )?(Error response from daemon|Error): /, '')
    .replace(/\.$/, '') || 'it failed without a word';
