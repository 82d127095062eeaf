import * as z from 'zod';
import { type CreateRequest, LABEL, type Spec } from './creation.ts';

export const CONTAINER = 'main';

const GPU = 'nvidia.com/gpu';
/** The pod's first process keeps the ttl. The cluster's deadline stands behind it, and counts the image's pull too. */
const PULL_SECONDS = 15 * 60;

const table = z.record(z.string(), z.unknown()).optional();
const list = z.array(z.unknown()).default([]);
const container = z.looseObject({ resources: z.looseObject({ limits: table }).prefault({}), volumeMounts: list });

/** What `kubectl run` makes of the user's flags. With none, it is made from `{}`. */
export const draftSchema = z.object({
  metadata: z.looseObject({ labels: table, annotations: table }).prefault({}),
  spec: z
    .looseObject({ containers: z.tuple([container], z.unknown()).prefault([{}]), volumes: list, tolerations: list })
    .prefault({}),
});

/** What is set here wins over the draft, except where it comes first. */
export function podManifest({ name, label, spec, command, limits }: CreateRequest, draft: z.infer<typeof draftSchema>) {
  const [first, ...others] = draft.spec.containers;
  const mounts = (spec.mounts ?? []).map(mountOf);
  const main = {
    ...first,
    name: CONTAINER,
    image: spec.image,
    // Kubernetes would expand $(NAME), and read $$ as $.
    command: command.map((word) => word.split('$').join('$$')),
    args: [],
    resources: { ...first.resources, limits: { ...first.resources.limits, ...resourcesOf(spec) } },
    volumeMounts: [...first.volumeMounts, ...mounts.map(({ mount }) => mount)],
  };
  const labels = { ...draft.metadata.labels, 'app.kubernetes.io/managed-by': 'envhop', [LABEL]: label };
  const annotations = { ...draft.metadata.annotations, 'kubectl.kubernetes.io/default-container': CONTAINER };
  // Clusters keep other pods off their GPU nodes with this taint.
  const onGpuNodes = spec.gpus ? [{ key: GPU, operator: 'Exists', effect: 'NoSchedule' }] : [];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...draft.metadata, name, labels, annotations },
    spec: {
      // The token would give whatever runs there rights in the cluster.
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 2,
      ...draft.spec,
      restartPolicy: 'Never',
      activeDeadlineSeconds: limits && limits.ttlSeconds + PULL_SECONDS,
      containers: [main, ...others],
      volumes: [...draft.spec.volumes, ...mounts.map(({ volume }) => volume)],
      tolerations: [...draft.spec.tolerations, ...onGpuNodes],
    },
  };
}

/** A limit with no request is the request too. */
function resourcesOf({ gpus, cpus, memory }: Spec): Record<string, string> {
  return {
    ...(gpus && { [GPU]: gpus }),
    ...(cpus && { cpu: cpus }),
    ...(memory && { memory: `${memory.toUpperCase()}i` }),
  };
}

/** A source that is no path names a persistent volume claim. */
function mountOf(text: string, index: number) {
  const [source = '', mountPath = source, mode] = text.split(':');
  const name = `envhop-${index}`;
  const from = source.startsWith('/')
    ? { hostPath: { path: source } }
    : { persistentVolumeClaim: { claimName: source } };
  return { volume: { name, ...from }, mount: { name, mountPath, readOnly: mode === 'ro' } };
}
