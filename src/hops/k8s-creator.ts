import { plainLine } from '../base/text.ts';
import type { Creator } from './creation.ts';

/** The hop could not follow a pod to where these lead. */
const LEADS_ELSEWHERE = /^(-[sn]|--(kubeconfig|cluster|server|user|as|token|namespace)(=|$))/;

/** It needs zod, which no `envhop exec` should wait for. */
const load = async () => (await import('./k8s-pods.ts')).pods;

export const k8sCreator: Creator = {
  kind: 'k8s',
  noun: 'pod',
  client: 'kubectl',
  isContainer: true,
  hasUniqueNames: true,
  takes: ['image', 'gpus', 'cpus', 'memory', 'mounts', 'namespace', 'flags'],
  refuse({ gpus, flags = [] }) {
    if (gpus && !/^\d+$/.test(gpus)) return 'k8s takes a count of GPUs, such as 1';
    const unfit = flags.find((flag) => LEADS_ELSEWHERE.test(flag));
    return unfit && `k8s takes no flag ${plainLine(unfit, 80)}; set namespace, or the flag --context`;
  },
  create: async (near, request) => (await load()).create(near, request),
  find: async (near, wanted) => (await load()).find(near, wanted),
  remove: async (near, known) => (await load()).remove(near, known),
};
