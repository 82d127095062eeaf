import { EnvhopError } from '../config/error.ts';
import { type Explanation, firstMatch, type Hop, type HopKind, NO_SHELL } from './hop.ts';

export const docker: HopKind = {
  kind: 'docker',
  parse: dockerHop,
  example: 'app',
  listing: { needs: 'docker', script: `docker ps --format '{{.Names}}|{{.Image}}'` },
};

const SHORT_ID_LENGTH = 12;

// Docker's detach keys cannot be turned off, and the usual ones swallow Ctrl-P.
const TTY = ['--tty', '--detach-keys=ctrl-^,ctrl-_,ctrl-^,ctrl-_'];

const MISSING: Explanation = {
  cause: 'there is no such container',
  advice: 'Check its name with `docker ps --all` on its host, or create it.',
};

function dockerHop(name: string): Hop {
  if (!/^[a-zA-Z0-9][\w.-]*$/.test(name)) {
    throw new EnvhopError('a docker hop is docker:NAME, where the name has letters, digits, "_", "." and "-"');
  }
  return {
    id: `docker:${name}`,
    client: 'docker',
    sameMachine: true,
    wrap: (inner, { terminal }) => ['docker', 'exec', '--interactive', ...(terminal ? TTY : []), '--', name, ...inner],
    explain: (output) =>
      firstMatch(output, [
        [/No such (container|object)/i, MISSING.cause, MISSING.advice],
        [/is not running/, 'the container is stopped', `Start it with \`docker start ${name}\` on its host.`],
        [/is paused/, 'the container is paused', `Resume it with \`docker unpause ${name}\` on its host.`],
        [/is restarting/, 'the container keeps restarting', `See why with \`docker logs ${name}\` on its host.`],
        [
          /permission denied while trying to connect/i,
          'this account has no permission to use Docker',
          'Add it to the docker group on that host, or use rootless Docker.',
        ],
        [
          /Cannot connect to the Docker daemon|failed to connect to the docker API/i,
          'no Docker engine answers',
          'Start Docker on that host, or check `docker context ls`.',
        ],
        [/"sh": executable file not found|executable file `sh` not found/, ...NO_SHELL],
      ]),
    lookUp: {
      argv: ['docker', 'container', 'inspect', '--format', '{{.Id}} {{.Name}}', '--', name],
      // With no container named "db", Docker picks any whose id starts with those letters.
      first: name.length < SHORT_ID_LENGTH && /^[0-9a-f]+$/.test(name),
      read(output) {
        const [id = '', ownName] = output.trim().split(' ');
        const meant = ownName?.replace(/^\//, '') === name || (name.length >= SHORT_ID_LENGTH && id.startsWith(name));
        return meant ? { identity: id } : MISSING;
      },
    },
  };
}
