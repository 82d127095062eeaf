import {
  checkContainerName,
  containerLookUp,
  DOCKER_TROUBLE,
  missingContainer,
  UNLIKELY_DETACH_KEYS,
} from './containers.ts';
import { firstMatch, type Hop, type HopKind } from './hop.ts';

export const docker: HopKind = {
  kind: 'docker',
  parse: dockerHop,
  example: 'app',
  listing: { needs: 'docker', script: `docker ps --format '{{.Names}}|{{.Image}}'` },
};

// Docker's detach keys cannot be turned off, and the usual ones swallow Ctrl-P.
const TTY = ['--tty', UNLIKELY_DETACH_KEYS];

function dockerHop(name: string): Hop {
  checkContainerName('docker', name);
  const missing = missingContainer('docker');
  return {
    id: `docker:${name}`,
    client: 'docker',
    sameMachine: true,
    wrap: (inner, { terminal }) => ['docker', 'exec', '--interactive', ...(terminal ? TTY : []), '--', name, ...inner],
    explain: (output) =>
      firstMatch(output, [
        [/No such (container|object)/i, missing.cause, missing.advice],
        [/is not running/, 'the container is stopped', `Start it with \`docker start ${name}\` on its host.`],
        [/is paused/, 'the container is paused', `Resume it with \`docker unpause ${name}\` on its host.`],
        [/is restarting/, 'the container keeps restarting', `See why with \`docker logs ${name}\` on its host.`],
        ...DOCKER_TROUBLE,
      ]),
    lookUp: containerLookUp('docker', name),
  };
}
