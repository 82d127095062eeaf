import type { Rules } from '../formats/rules.ts';

/** Through this variable `envhop worker` tells every guard under its agent what the coordinator decided. */
export const POSTING_VARIABLE = 'ENVHOP_WORKER';

export interface Posting {
  readonly rules: Rules;
  /** Where the worktree is, if not on this machine. */
  readonly remote?: Remote | undefined;
}

export interface Remote {
  readonly target: string;
  readonly worktree: string;
}

export function readPosting(): Posting | undefined {
  const text = process.env[POSTING_VARIABLE];
  return text ? JSON.parse(text) : undefined;
}
