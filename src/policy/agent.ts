// An agent can run `envhop` in its shell. Its launcher marks that shell, so that the agent is not taken for the person.
import { join } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { socketFolder } from '../base/folders.ts';

/** Holds the control socket of the envhop that launched the agent. */
export const AGENT_VARIABLE = 'ENVHOP_AGENT';

export const controlSocket = (): string => join(socketFolder(), 'control');

export const agentEnvironment = (): Record<string, string> => ({ [AGENT_VARIABLE]: controlSocket() });

export const isAgent = (): boolean => process.env[AGENT_VARIABLE] !== undefined;

export function refuseAgent(what: string): void {
  if (!isAgent()) return;
  throw new EnvhopError(
    'refused',
    `Only the person can use ${what}, and this is an agent's shell. Ask them to run it in a terminal of their own.`,
  );
}
