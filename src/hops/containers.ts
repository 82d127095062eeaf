// What the hops that end in a container have in common.
import { EnvhopError } from '../base/error.ts';
import type { Explanation, Known, LookUp } from './hop.ts';
import { NO_SHELL } from './hop.ts';

const SHORT_ID_LENGTH = 12;

export const isContainerId = (text: string): boolean => /^[0-9a-f]{64}$/.test(text);

export function checkContainerName(kind: string, name: string): void {
  if (/^[a-zA-Z0-9][\w.-]*$/.test(name)) return;
  throw new EnvhopError(`a ${kind} hop is ${kind}:NAME, where the name has letters, digits, "_", "." and "-"`);
}

export const missingContainer = (client: string): Explanation => ({
  cause: 'there is no such container',
  advice: `Check its name with \`${client} ps --all\` on its host, or create it.`,
});

export function containerLookUp(client: string, name: string): LookUp {
  return {
    argv: [client, 'container', 'inspect', '--format', '{{.Id}} {{.Name}}', '--', name],
    // With no container named "db", the engine picks any whose id starts with those letters.
    first: name.length < SHORT_ID_LENGTH && /^[0-9a-f]+$/.test(name),
    read(output) {
      const [id = '', ownName] = output.trim().split(' ');
      const meant = ownName?.replace(/^\//, '') === name || (name.length >= SHORT_ID_LENGTH && id.startsWith(name));
      return meant ? { identity: id } : missingContainer(client);
    },
  };
}

export const NO_SHELL_IN_IMAGE: Known = [
  [/"sh": executable file not found|executable file `sh` not found/, ...NO_SHELL],
];

export const DOCKER_TROUBLE: Known = [
  [
    /permission denied while trying to connect/i,
    'this account has no permission to use Docker',
    'Add it to the docker group on that host, or use rootless Docker.',
  ],
  [
    /Cannot connect to the Docker daemon|failed to connect to the docker API|Couldn't connect to Docker daemon/i,
    'no Docker engine answers',
    'Start Docker on that host, or check `docker context ls`.',
  ],
  ...NO_SHELL_IN_IMAGE,
];

/** A client leaves when it reads each of these alone, in this order. */
export const UNLIKELY_DETACH_KEYS = '--detach-keys=ctrl-^,ctrl-_,ctrl-^,ctrl-^,ctrl-_,ctrl-_,ctrl-^,ctrl-_';
