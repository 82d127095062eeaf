import { createHash } from 'node:crypto';
import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { NO_SHELL_IN_IMAGE } from './containers.ts';
import { escapeText, unescapeText } from './free-text.ts';
import { type Explanation, firstMatch, type Hop, type HopKind, type Known, type Meaning, rowsOf } from './hop.ts';
import { K8S_UNUSABLE } from './k8s-client.ts';
import { k8sCreator } from './k8s-creator.ts';
import { withHeartbeat } from './lease.ts';
import FIND from './scripts/k8s-find.sh';
import LIST from './scripts/k8s-list.sh';

/** A field that is empty is left to kubectl's settings, or to the pod. */
interface Address {
  readonly context: string;
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
}

const END = '{"\\n"}';
const CLUSTER = `cluster|{.clusters[0].cluster.server}|{.clusters[0].cluster.certificate-authority-data}|{.current-context}${END}`;
const STATUS = `container|{.name}|{.containerID}|{.state.running.startedAt}|{.state.waiting.reason}{.state.terminated.reason}${END}`;
const POD = [
  'pod|{.metadata.uid}|{.metadata.namespace}|{.metadata.annotations.kubectl\\.kubernetes\\.io/default-container}',
  `|{.spec.containers[0].name}|{.spec.nodeName}|{.status.phase}|{.status.reason}|{.status.message}${END}`,
  ...['container', 'initContainer', 'ephemeralContainer'].map(
    (kind) => `{range .status.${kind}Statuses[*]}${STATUS}{end}`,
  ),
].join('');

const PODS = `{range .items[*]}{.metadata.namespace}/{.metadata.name}{range .status.containerStatuses[*]}|{.name} {.state.running.startedAt} {.image}{end}${END}{end}`;

export const k8s: HopKind = {
  kind: 'k8s',
  parse(name) {
    const address = parseAddress(name);
    return k8sHop(address, address);
  },
  example: 'web',
  listing: { needs: 'kubectl', argv: scriptArgv(LIST, PODS), read: (rows) => rows.flatMap(candidatesIn) },
  creator: k8sCreator,
};

const TROUBLE: Known = [
  [/\(NotFound\): namespaces/, 'there is no such namespace', 'See `kubectl get namespaces`.'],
  [/\(NotFound\): pods/, 'there is no such pod', 'See `kubectl get pods`. A pod that was replaced has a new name.'],
  [
    /cannot \w+ resource "pods\/exec"/,
    'this account may not run commands in that pod',
    'Ask for the right to create pods/exec.',
  ],
  [
    /\(Forbidden\)/,
    'this account may not see pods in that namespace',
    'Ask for the rights to get pods and create pods/exec.',
  ],
  ...K8S_UNUSABLE,
  [/container not found|in a completed pod/, 'the container has just ended', 'See why with `kubectl describe pod`.'],
  ...NO_SHELL_IN_IMAGE,
];

/** `exact` is what `named` was found to mean, once it has been looked up. */
function k8sHop(named: Address, exact: Address): Hop {
  const path = [named.namespace, named.pod, named.container].filter(Boolean).join('/');
  const cluster = [`--context=${exact.context}`, `--namespace=${exact.namespace}`];
  const where = [...cluster, `--container=${exact.container}`];
  const hop: Hop = {
    id: `k8s:${path}${named.context && `@${escapeText(named.context)}`}`,
    client: 'kubectl',
    sameMachine: false,
    disconnectMessage:
      /^(command terminated with exit code \d+|error: (lost connection to pod|error reading from error stream.*))$/,
    wrap: (inner, { terminal }) => ['kubectl', 'exec', terminal ? '-qit' : '-qi', ...where, exact.pod, '--', ...inner],
    explain: (output) => firstMatch(output, TROUBLE),
    lookUp: {
      argv: scriptArgv(FIND, named.context, named.namespace, named.pod, CLUSTER, POD),
      first: true,
      pins: true,
      read: (output) => readPod(named, rowsOf(output)),
    },
    portForward: {
      argv: (port) => ['kubectl', 'port-forward', '--address=127.0.0.1', ...cluster, `pod/${exact.pod}`, `:${port}`],
      listening: /^Forwarding from 127\.0\.0\.1:(\d+) /m,
    },
  };
  return withHeartbeat(hop, named.pod);
}

function parseAddress(name: string): Address {
  const [, path = '', context] = /^([^@]*)(?:@(.+))?$/s.exec(name) ?? [];
  const parts = path.split('/');
  if (parts.length > 3 || !parts.every((part) => /^[a-z0-9][a-z0-9.-]*$/.test(part))) {
    throw new EnvhopError(
      'invalid-input',
      'a k8s hop is k8s:POD, k8s:NAMESPACE/POD or k8s:NAMESPACE/POD/CONTAINER, then perhaps @CONTEXT',
    );
  }
  const [namespace = '', pod = '', container = ''] = parts.length === 1 ? ['', ...parts] : parts;
  return { context: unescapeText(context ?? ''), namespace, pod, container };
}

function readPod(named: Address, rows: readonly string[][]): Meaning | Explanation {
  const fields = (kind: string) => rows.filter(([first]) => first === kind).map((row) => row.slice(1));
  const [server = 'its own', authority, ...context] = fields('cluster')[0] ?? [];
  const [uid, namespace = '', chosen, first, node, phase, reason, message] = (fields('pod')[0] ?? []).map((text) =>
    plainLine(text),
  );
  const advice = `See \`kubectl describe pod -n ${namespace} ${named.pod}\`.`;
  if (reason === 'Evicted')
    return { cause: `the pod was evicted (${message})`, advice: 'Enter the one that replaces it.' };
  if (phase === 'Succeeded' || phase === 'Failed') return { cause: `the pod has ended (${reason || phase})`, advice };
  const statuses = fields('container');
  if (statuses.length === 0) return { cause: `the pod is pending${node ? '' : ', with no node yet'}`, advice };

  const container = named.container || (statuses.find(([name]) => name === chosen)?.[0] ?? first) || '';
  const [, containerId, started, why = ''] = statuses.find(([name]) => name === container) ?? [];
  if (containerId === undefined) {
    const names = plainLine(statuses.map(([name]) => name).join(', '));
    return { cause: 'the pod has no such container', advice: `It has ${names}.` };
  }
  if (!started) {
    const state = phase === 'Pending' ? 'the pod is pending' : `its container ${container} is not running`;
    return { cause: `${state} (${plainLine(why, 40)})`, advice };
  }
  // A cluster that is made anew often has the old address, but never the old authority.
  const mark = authority ? ` (authority ${createHash('sha256').update(authority).digest('hex').slice(0, 8)})` : '';
  const cluster = `the cluster at ${server}${mark}`;
  return {
    // A container that restarts has lost its files, though the pod is the same.
    identity: plainLine(`${uid} ${containerId}`),
    hop: k8sHop(named, { context: named.context || context.join('|'), namespace, pod: named.pod, container }),
    pin: `the pod ${uid} in ${namespace}`,
    setting: { name: named.context ? `the context ${named.context}` : "kubectl's current context", pin: cluster },
  };
}

/** A pod with several containers is listed once for each. */
function candidatesIn([pod, ...containers]: readonly string[]): string[][] {
  return containers
    .map((container) => container.split(' '))
    .flatMap(([name, started, image = '']) =>
      started ? [[containers.length > 1 ? `${pod}/${name}` : `${pod}`, image]] : [],
    );
}
