import type { Rules } from '../formats/rules.ts';

/** Through this variable `envhop worker` tells every guard under its agent what the coordinator decided. */
export const WORKER_VARIABLE = 'ENVHOP_WORKER';

export interface WorkerSettings {
  readonly rules: Rules;
  /** The one checkout and the one branch that the worker may change. In a target, `worktree` is the folder there. */
  readonly own?: { readonly worktree: string; readonly branch: string } | undefined;
  /** Where the worktree is, if not on this machine. */
  readonly remote?: Remote | undefined;
}

export interface Remote {
  readonly target: string;
  readonly worktree: string;
}

export function readWorkerSettings(): WorkerSettings | undefined {
  const text = process.env[WORKER_VARIABLE];
  return text ? JSON.parse(text) : undefined;
}
