// Which of a store's files belong to which agent.
export type Agent = 'codex' | 'claude';

/** Codex's names for its threads. */
export const THREAD_NAMES = 'session_index.jsonl';

/** Whose transcript a path would be. These names are also safe in a line of a script's input. */
export function agentOf(path: string): Agent | undefined {
  if (/^(archived_)?sessions\/([\w-]+\/)*rollout-[\w.-]+\.jsonl$/.test(path)) return 'codex';
  return /^projects\/[\w-]+\/\w[\w-]*\.jsonl$/.test(path) ? 'claude' : undefined;
}

/** What Claude Code keeps beside its transcripts: those of subagents, long tool results and memory. */
export const isClaudeAttachment = (path: string): boolean =>
  /^projects\/[\w-]+\/[\w-]+\/[^\p{Cc}]+$/u.test(path) && !path.split('/').includes('..');
