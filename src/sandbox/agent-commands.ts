// The agents' own command lines: which of their flags hold for a later resume, and how to resume.
import type { Agent } from './files.ts';

interface Grammar {
  /** Subcommands and flags with which the agent holds no conversation. */
  readonly chores: readonly string[];
  /** The flags that choose a model or permissions. No other is stored, as it could hold a secret or a prompt. */
  readonly switches: readonly string[];
  readonly valued: readonly string[];
}

const COMMON_CHORES = ['--help', '-h', '--version', 'doctor', 'mcp', 'plugin', 'update'];

const GRAMMARS: Record<Agent, Grammar> = {
  codex: {
    chores: [...COMMON_CHORES, '-V', 'login', 'logout', 'archive', 'unarchive', 'delete', 'features', 'help'],
    switches: ['--dangerously-bypass-approvals-and-sandbox', '--yolo', '--search', '--no-alt-screen'],
    valued: ['--sandbox', '-s', '--ask-for-approval', '-a', '--model', '-m'],
  },
  claude: {
    chores: [...COMMON_CHORES, '-v', 'auth', 'setup-token', 'install'],
    switches: ['--dangerously-skip-permissions'],
    valued: ['--permission-mode', '--model', '--effort'],
  },
};

/** Returns the agent that this command talks to, and its flags that a resume should repeat. */
export function conversingAgent([agent, ...words]: readonly string[]): { agent: Agent; flags: string[] } | undefined {
  if (agent !== 'codex' && agent !== 'claude') return undefined;
  const { chores, switches, valued } = GRAMMARS[agent];
  if (chores.includes(words[0] ?? '')) return undefined;
  const flags: string[] = [];
  for (let index = 0; index < words.length && words[index] !== '--'; index++) {
    const word = words[index] ?? '';
    if (valued.includes(word)) flags.push(word, ...words.slice(++index, index + 1));
    else if (switches.includes(word) || valued.includes(word.split('=', 1)[0] ?? '')) flags.push(word);
  }
  return { agent, flags };
}

export const resumeCommand = (agent: Agent, id: string): string[] => [
  agent,
  agent === 'codex' ? 'resume' : '--resume',
  id,
];

export const unarchiveCommand = (id: string): string[] => ['codex', 'unarchive', id];
