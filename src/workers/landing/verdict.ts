import { plainLine } from '../../base/text.ts';

type Code = 'ready-line' | 'head' | 'base' | 'handoff' | 'run' | 'scope' | 'fence' | 'conflict' | 'verify';

export interface Reason {
  readonly code: Code;
  readonly message: string;
}

export interface Verdict {
  readonly status: 'landed' | 'landable' | 'refused' | 'already-landed';
  readonly reasons: readonly Reason[];
  /** The merge that was pushed. */
  readonly merge?: string;
}

/** A message quotes the branch's names and files, so it is made safe to print. */
export const reason = (code: Code, message: string): Reason => ({ code, message: plainLine(message, 2000) });

export const refused = (reasons: readonly Reason[]): Verdict => ({ status: 'refused', reasons });

const MAX_LISTED = 10;

export function listOf(paths: readonly string[]): string {
  const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : '';
  return paths.slice(0, MAX_LISTED).join(', ') + more;
}
