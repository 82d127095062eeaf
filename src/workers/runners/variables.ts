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

/** Quotes count only around a whole word or a flag's value, so `-c list=["a"]` and JSON keep theirs. */
const WORD = /(--[\w-]+=|)(?:'([^']*)'|"([^"]*)")(?=\s|$)|\S+/g;

/** `CR_AGENT_ARGS`. The profile's own model takes the place of one that it names. */
export function chosenFlags(model?: string): string[] {
  const words = [...(process.env.CR_AGENT_ARGS ?? '').matchAll(WORD)].map(([word, flag, single, double]) =>
    flag === undefined ? word : flag + (single ?? double),
  );
  if (!model) return words;
  const isModelFlag = (word = '') => word === '--model' || word === '-m';
  const others = words.filter((word, at) => !isModelFlag(word.split('=')[0]) && !isModelFlag(words[at - 1]));
  return ['--model', model, ...others];
}
