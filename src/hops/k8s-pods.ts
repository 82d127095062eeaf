// A lease under Kubernetes is a bare pod. Its scope is `NAMESPACE@CONTEXT`.
import * as z from 'zod';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { splitContext } from './containers.ts';
import { type Created, type Creator, EngineError, LABEL, type Near, STOPPED_BY, type Wanted } from './creation.ts';
import { engineFailure, type Trouble, troubleIn } from './engine-trouble.ts';
import { escapeText } from './free-text.ts';
import { K8S_UNUSABLE } from './k8s-client.ts';
import { CONTAINER, draftSchema, podManifest } from './k8s-manifest.ts';
import CALL from './scripts/k8s-call.sh';

const words = z.object({ reason: z.string().default(''), message: z.string().default('') });
const containerState = z.object({
  running: z.object({}).optional(),
  waiting: words.optional(),
  terminated: words.extend({ exitCode: z.int() }).optional(),
});

const podSchema = z.object({
  metadata: z.object({
    uid: z.string().regex(/^[\w-]{1,64}$/),
    namespace: z.string(),
    labels: z.record(z.string(), z.string()).default({}),
    deletionTimestamp: z.string().optional(),
  }),
  status: words.extend({
    phase: z.string(),
    conditions: z.array(words.extend({ type: z.string(), status: z.string() })).default([]),
    containerStatuses: z.array(z.object({ name: z.string(), state: containerState })).default([]),
  }),
});

type Pod = z.infer<typeof podSchema>;

function refusals(text: string): Trouble[] {
  const after = (start: RegExp) => plainLine(text.split(start)[1] ?? '');
  return [
    [/\(AlreadyExists\)/, 'conflict', 'its name is taken', ''],
    [/namespaces ".*" not found/, 'not-found', 'there is no such namespace', 'See `kubectl get namespaces`.'],
    [
      /(exceeded|failed) quota: /,
      'over-limit',
      `the namespace's quota does not allow it (${after(/ quota: /)})`,
      'Set cpus, memory or gpus to what fits, or end another pod. See `kubectl describe quota`.',
    ],
    [
      /cannot \w+ resource "pods"/,
      'no-permission',
      'this account may not manage pods in that namespace',
      'Name another namespace, or ask for the rights to create, get and delete pods.',
    ],
    [/is forbidden: /, 'refused', `the cluster's rules forbid it: ${after(/is forbidden: /)}`, ''],
  ];
}

/** Why a container that waits will never start. */
const deadEnds = (image: string, message: string): Trouble[] => [
  [/^InvalidImageName/, 'invalid-input', `${image} is not the name of an image`, 'Write it like python:3.'],
  [
    /^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull)/,
    'not-found',
    // The runtime's message is a chain of steps that failed, which ends in the cause.
    `the image ${image} cannot be pulled (${message.split(': ').slice(-2).join(': ')})`,
    'Check its name and tag. A private one needs imagePullSecrets.',
  ],
  [/^CreateContainer(Config)?Error/, 'failed', `its container cannot start: ${message}`, ''],
];

export const pods: Pick<Creator, 'create' | 'find' | 'remove'> = {
  async create(near, request) {
    const { image, flags = [] } = request.spec;
    const run = [
      'run',
      CONTAINER,
      `--image=${image}`,
      `--labels=${LABEL}=`,
      ...flags,
      '--dry-run=client',
      '-o',
      'json',
    ];
    const draft = flags.length > 0 ? (await kubectl(near, request, run)).output : '{}';
    const manifest = JSON.stringify(podManifest(request, readJson(draftSchema, draft)));
    // Validating here would first fetch the cluster's whole schema. The cluster checks it anyway.
    const create = ['create', '--validate=false', '-o', 'json', '-f', '-'];
    const { output, context } = await kubectl(near, request, create, manifest);
    return createdFrom(request.name, readJson(podSchema, output), context);
  },
  async find(near, wanted) {
    const found = await podOf(near, wanted);
    if (!found) return undefined;
    const created = createdFrom(wanted.name, found.pod, found.context);
    // Until its id is known, it has to be found to be removed.
    if (created.state !== 'pending' || !wanted.id) return created;
    const { reason = '', message = '' } = stateOf(found.pod)?.waiting ?? {};
    const deadEnd = troubleIn(reason, deadEnds(wanted.spec.image ?? '', plainLine(message, 1000)));
    if (deadEnd) throw deadEnd;
    return reason === 'ContainerCreating' ? { ...created, detail: (await lastEvent(near, wanted)) || reason } : created;
  },
  async remove(near, known) {
    // Waiting for it to go would hang while its node is down.
    const args = ['delete', 'pod', known.name, '--ignore-not-found', '--wait=false'];
    if (await podOf(near, known)) await kubectl(near, known, args);
  },
};

function kubectlArgv({ scope, spec: { namespace = '', flags = [] } }: Wanted, args: readonly string[]): string[] {
  const flagged = /(?:^|\0)--context[=\0]([^\0]*)/.exec(flags.join('\0'))?.[1] ?? '';
  const [, inNamespace = namespace, context = flagged] = /^([^@]*)@(.*)$/s.exec(scope ?? '') ?? [];
  return scriptArgv(CALL, context, `--namespace=${inNamespace}`, ...args);
}

async function kubectl(near: Near, wanted: Wanted, args: readonly string[], input?: string) {
  const { status, stdout, stderr } = await near.run(kubectlArgv(wanted, args), { input });
  if (status !== 0) throw engineFailure(stderr.replace(/^See 'kubectl .*/m, ''), refusals(stderr), K8S_UNUSABLE);
  const [context = '', output] = splitContext(stdout);
  return { context, output };
}

function readJson<Schema extends z.ZodType>(schema: Schema, text: string): z.infer<Schema> {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new EngineError('bad-reply', { cause: `kubectl printed no pod, but: ${plainLine(text, 80)}`, advice: '' });
  }
}

/** One that is being deleted counts as gone. */
async function podOf(near: Near, wanted: Wanted) {
  const get = ['get', 'pod', wanted.name, '--ignore-not-found', '--request-timeout=30s', '-o', 'json'];
  const { output, context } = await kubectl(near, wanted, get);
  if (output.trim() === '') return undefined;
  const pod = readJson(podSchema, output);
  const { uid, labels, deletionTimestamp } = pod.metadata;
  return labels[LABEL] === wanted.label && uid === (wanted.id ?? uid) && !deletionTimestamp
    ? { pod, context }
    : undefined;
}

/** Only its events say that an image is being pulled, or that a volume does not mount. An account may not see them. */
async function lastEvent(near: Near, wanted: Wanted): Promise<string> {
  const events = ['get', 'events', `--field-selector=involvedObject.uid=${wanted.id}`];
  const { stdout } = await near.run(kubectlArgv(wanted, [...events, '-o', 'jsonpath={.items[-1:].message}']));
  return plainLine(splitContext(stdout)[1]);
}

const stateOf = ({ status }: Pod) => status.containerStatuses.find(({ name }) => name === CONTAINER)?.state;

function createdFrom(name: string, pod: Pod, context: string): Created {
  const { metadata, status } = pod;
  // The id names the context, so that it still means this pod after `kubectl config use-context`.
  const hopName = `${metadata.namespace}/${name}${context && `@${escapeText(context)}`}`;
  const known = { hopName, id: metadata.uid, scope: `${metadata.namespace}@${context}` };
  const { running, waiting, terminated } = stateOf(pod) ?? {};
  if (terminated || status.phase === 'Failed' || status.phase === 'Succeeded') {
    const { reason, message } = status.reason ? status : (terminated ?? status);
    const detail = /"sh": executable file not found/.test(message) ? 'its image has no `sh`' : `${reason} ${message}`;
    const exitCode = reason === 'DeadlineExceeded' ? STOPPED_BY.ttl : terminated?.exitCode;
    return { ...known, state: 'stopped', detail: plainLine(detail), exitCode };
  }
  if (running) return { ...known, state: 'running' };
  const unscheduled = status.conditions.find((one) => one.type === 'PodScheduled' && one.status === 'False');
  // What follows is about preemption, and says the same again.
  const detail = waiting?.reason ?? unscheduled?.message.replace(/ (no new claims|preemption:).*/s, '');
  return { ...known, state: 'pending', detail: plainLine(detail ?? 'it has yet to start') };
}
