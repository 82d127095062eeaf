// What the hops that end in a container have in common.
import { EnvhopError } from '../base/error.ts';
import { type Script, scriptArgv } from '../base/script.ts';
import { type Explanation, type Hop, type Known, type LookUp, MAY_PASS, NO_SHELL } from './hop.ts';

const SHORT_ID_LENGTH = 12;

export const isContainerId = (text: string): boolean => /^[0-9a-f]{64}$/.test(text);

export function checkContainerName(kind: string, name: string): void {
  if (/^[a-zA-Z0-9][\w.-]*$/.test(name)) return;
  throw new EnvhopError(
    'invalid-input',
    `a ${kind} hop is ${kind}:NAME, where the name has letters, digits, "_", "." and "-"`,
  );
}

export const missingContainer = (client: string): Explanation => ({
  cause: 'there is no such container',
  advice: `Check its name with \`${client} ps --all\` on its host, or create it.`,
});

export const ENDED_LEASE: Known = [
  [/no such (container|object)/i, 'the lease has ended', 'Create another with `envhop new`.'],
  [
    /is not running|container state improper/,
    'the lease has stopped',
    '`envhop leases` says why, and `envhop pull ID` still gets its work.',
  ],
];

/** Parts what a look-up printed into the engine's context, if it names one, and the rest. */
export function splitContext(output: string): [context: string | undefined, rest: string] {
  const [line = '', context] = /^context (\P{Cc}+)\n/u.exec(output) ?? [];
  return [context, output.slice(line.length)];
}

/** The start of an argv whose Docker client reaches the engine of this context. */
export const inDockerContext = (context: string | undefined): string[] =>
  context ? ['env', `DOCKER_CONTEXT=${context}`] : [];

/** `bind` makes the hop that reaches a container by its id. */
export function containerLookUp(
  { client, script, name }: { client: string; script: Script; name: string },
  bind: (id: string, context: string | undefined) => Hop,
): LookUp {
  return {
    argv: scriptArgv(script, name),
    // With no container named "db", the engine picks any whose id starts with those letters.
    first: name.length < SHORT_ID_LENGTH && /^[0-9a-f]+$/.test(name),
    read(output) {
      const [context, found] = splitContext(output);
      const [id = '', ownName] = found.trim().split(' ');
      const isNamed = ownName?.replace(/^\//, '') === name || (name.length >= SHORT_ID_LENGTH && id.startsWith(name));
      return isNamed && isContainerId(id) ? { identity: id, hop: bind(id, context) } : missingContainer(client);
    },
  };
}

export const NO_SHELL_IN_IMAGE: Known = [
  [/"sh": executable file not found|executable file `sh` not found/, ...NO_SHELL],
];

export const NO_DOCKER: Known = [
  [
    /permission denied while trying to connect/i,
    'this account has no permission to use Docker',
    'Add it to the docker group on that host, or use rootless Docker.',
  ],
  [
    /Cannot connect to the Docker daemon|failed to connect to the docker API|Couldn't connect to Docker daemon/i,
    'no Docker engine answers',
    'Start Docker on that host, or check `docker context ls`.',
    MAY_PASS,
  ],
];

export const DOCKER_TROUBLE: Known = [...NO_DOCKER, ...NO_SHELL_IN_IMAGE];

/** A client leaves when it reads each of these alone, in this order. */
export const UNLIKELY_DETACH_KEYS = '--detach-keys=ctrl-^,ctrl-_,ctrl-^,ctrl-^,ctrl-_,ctrl-_,ctrl-^,ctrl-_';
