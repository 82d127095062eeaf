import { fileURLToPath } from 'node:url';
import type { AgentEvent } from '../../agents/agent-event.ts';
import { quote } from '../../base/quote.ts';
import type { Remote } from '../guard/worker-settings.ts';
import type { Worktree } from '../worktrees/worktree.ts';

export interface Turn {
  /** Without one, the conversation opens in the agent's TUI. */
  readonly message: string | undefined;
  readonly session: { readonly id: string; readonly isNew: boolean };
  readonly cwd: string;
  readonly worktree: Worktree;
  readonly remote: Remote | undefined;
  /** The person's own, for the agent. */
  readonly flags: readonly string[];
  /** Commands that the person lets it run. */
  readonly allowed: readonly string[];
  /** Its target is a container of its own, which needs no sandbox inside. */
  readonly isUnconfined: boolean;
  /** For the worker's commands, wherever they run. */
  readonly variables: Readonly<Record<string, string>>;
}

export interface Launch {
  readonly argv: readonly string[];
  readonly input?: string | undefined;
  /** Heads the turn in the log. */
  readonly flag: string;
  read(json: unknown): AgentEvent[];
  /** Once it has ended: the last command that `--allow` would have let it run. */
  refused?(): string | undefined;
}

export type Runner = (turn: Turn) => Promise<Launch>;

/** This very envhop, whatever is on PATH. */
export const ENVHOP = [process.execPath, fileURLToPath(new URL('envhop.cjs', import.meta.url))];

/** Any exit code but 2 would let the call through. */
export const guardCommand = (envhop = ENVHOP): string => `${quote(...envhop, 'guard')} || exit 2`;

/** Claude Code's Monitor runs shell text too. */
export const GUARDED_TOOLS = 'Bash|Monitor|mcp__.*';

/** Starts an agent whose commands run in the worker's target. */
export function inTarget(agent: 'codex' | 'claude', { target, worktree }: Remote, { variables }: Turn): string[] {
  const settings = Object.entries(variables).flatMap(([name, value]) => ['--target-env', `${name}=${value}`]);
  return [...ENVHOP, agent, '--target', target, '--target-cwd', worktree, ...settings];
}
