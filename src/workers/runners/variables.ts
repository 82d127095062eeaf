// The variables with which a coordinator chooses the agent.
import { basename, resolve } from 'node:path';

type Agent = 'codex' | 'claude';

export const defaultRunner = (): Agent => (basename(process.env.CR_AGENT ?? '').includes('codex') ? 'codex' : 'claude');

/** `CR_AGENT`, unless it plainly names the other agent, as it will where workers use both. */
export function chosenProgram(agent: Agent): string | undefined {
  const program = process.env.CR_AGENT;
  if (!program || basename(program).includes(agent === 'codex' ? 'claude' : 'codex')) return undefined;
  // The agent starts in another folder.
  return program.includes('/') ? resolve(program) : program;
}

export const chosenFlags = (): string[] => process.env.CR_AGENT_ARGS?.match(/\S+/g) ?? [];
