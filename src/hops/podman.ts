import { containerCreator } from './container-creator.ts';
import {
  checkContainerName,
  containerLookUp,
  ENDED_LEASE,
  NO_SHELL_IN_IMAGE,
  UNLIKELY_DETACH_KEYS,
} from './containers.ts';
import { firstMatch, type Hop, type HopKind, type Known, MAY_PASS } from './hop.ts';
import { isLeaseName, withHeartbeat } from './lease.ts';
import CALL from './scripts/podman-call.sh';
import FIND from './scripts/podman-find.sh';

const NO_PODMAN: Known = [
  [
    /Cannot connect to Podman|unable to connect to Podman/i,
    'no Podman engine answers',
    'Start it with `podman machine start`, or check `podman system connection list`.',
    MAY_PASS,
  ],
];

export const podman: HopKind = {
  kind: 'podman',
  parse: (name) => podmanHop(name),
  example: 'app',
  listing: { needs: 'podman', argv: ['podman', 'ps', '--format', '{{.Names}}|{{.Image}}'] },
  creator: containerCreator({
    client: 'podman',
    call: CALL,
    contextVariable: 'CONTAINER_CONNECTION',
    gpuFlags,
    unusable: NO_PODMAN,
  }),
};

/** Podman 4 accepts --gpus and ignores it. These are the names that NVIDIA's Container Toolkit gives the devices. */
function gpuFlags(gpus: string): string[] {
  const devices = /^\d+$/.test(gpus) ? [...Array(Number(gpus)).keys()] : gpus.replace(/^device=/, '').split(',');
  return devices.map((device) => `--device=nvidia.com/gpu=${device}`);
}

// Podman watches for its detach keys even with no terminal, where they are data. Its remote client cannot turn them off.
const EXEC = ['podman', 'exec', '--interactive', UNLIKELY_DETACH_KEYS];

/** Once the name has been looked up, `container` is its id and `connection` names its engine. */
function podmanHop(name: string, container = name, connection?: string): Hop {
  checkContainerName('podman', name);
  const exec = connection ? ['env', `CONTAINER_CONNECTION=${connection}`, ...EXEC] : EXEC;
  const hop: Hop = {
    id: `podman:${name}`,
    client: 'podman',
    sameMachine: true,
    wrap: (inner, { terminal }) => [...exec, ...(terminal ? ['--tty'] : []), '--', container, ...inner],
    explain: (output) =>
      firstMatch(output, [
        ...(isLeaseName(name) ? ENDED_LEASE : []),
        [
          /no such (container|object)/i,
          'there is no such container',
          `Check its name with \`podman ps --all\`. Each account has its own: root's is behind sudo:root>podman:${name}.`,
        ],
        [
          /container state improper/,
          'the container is not running',
          `Start it with \`podman start ${name}\` on its host, or \`podman unpause ${name}\`.`,
        ],
        ...NO_PODMAN,
        ...NO_SHELL_IN_IMAGE,
      ]),
    lookUp: containerLookUp({ client: 'podman', script: FIND, name }, (id, found) => podmanHop(name, id, found)),
  };
  return withHeartbeat(hop, name);
}
