import { containerCreator } from './container-creator.ts';
import {
  checkContainerName,
  containerLookUp,
  DOCKER_TROUBLE,
  ENDED_LEASE,
  inDockerContext,
  missingContainer,
  NO_DOCKER,
  UNLIKELY_DETACH_KEYS,
} from './containers.ts';
import { firstMatch, type Hop, type HopKind } from './hop.ts';
import { isLeaseName, withHeartbeat } from './lease.ts';
import CALL from './scripts/docker-call.sh';
import FIND from './scripts/docker-find.sh';

export const docker: HopKind = {
  kind: 'docker',
  parse: (name) => dockerHop(name),
  example: 'app',
  listing: { needs: 'docker', argv: ['docker', 'ps', '--format', '{{.Names}}|{{.Image}}'] },
  creator: containerCreator({
    client: 'docker',
    call: CALL,
    contextVariable: 'DOCKER_CONTEXT',
    // The value is CSV, so a list of devices needs quotes of its own.
    gpuFlags: (gpus) => [`--gpus=${gpus.includes(',') ? `"${gpus}"` : gpus}`],
    unusable: NO_DOCKER,
  }),
};

// Docker's detach keys cannot be turned off, and the usual ones swallow Ctrl-P.
const TTY = ['--tty', UNLIKELY_DETACH_KEYS];

/** Once the name has been looked up, `container` is its id and `context` names its engine. */
export function dockerHop(name: string, container = name, context?: string): Hop {
  checkContainerName('docker', name);
  const missing = missingContainer('docker');
  const exec = [...inDockerContext(context), 'docker', 'exec', '--interactive'];
  const hop: Hop = {
    id: `docker:${name}`,
    client: 'docker',
    sameMachine: true,
    wrap: (inner, { terminal }) => [...exec, ...(terminal ? TTY : []), '--', container, ...inner],
    explain: (output) =>
      firstMatch(output, [
        ...(isLeaseName(name) ? ENDED_LEASE : []),
        [/No such (container|object)/i, missing.cause, missing.advice],
        [/is not running/, 'the container is stopped', `Start it with \`docker start ${name}\` on its host.`],
        [/is paused/, 'the container is paused', `Resume it with \`docker unpause ${name}\` on its host.`],
        [/is restarting/, 'the container keeps restarting', `See why with \`docker logs ${name}\` on its host.`],
        ...DOCKER_TROUBLE,
      ]),
    lookUp: containerLookUp({ client: 'docker', script: FIND, name }, (id, found) => dockerHop(name, id, found)),
  };
  return withHeartbeat(hop, name);
}
