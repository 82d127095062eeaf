// An agent can run `envhop` in its shell. Its launcher marks that shell, so that the agent is not taken for the person.
import { join } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { socketFolder } from '../base/folders.ts';
import type { Target } from '../hops/target.ts';
import type { ResolvedIdentity } from './consent.ts';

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

/** @deprecated Use the one in cli/enter.ts. */
export async function requireGrant(target: Target, resolved?: ResolvedIdentity): Promise<void> {
  const socket = process.env[AGENT_VARIABLE];
  if (socket === undefined) return;
  // Loaded late, to keep the person's own commands quick.
  const { requireAgentGrant } = await import('../threads/agent-grant.ts');
  await requireAgentGrant(target, socket, resolved);
}
