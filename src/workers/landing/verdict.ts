import { plainLine } from '../../base/text.ts';
import type { Handoff } from '../formats/handoff.ts';

type Code =
  'ready-line' | 'head' | 'base' | 'handoff' | 'question' | 'run' | 'scope' | 'fence' | 'conflict' | 'setup' | 'verify';

export interface Reason {
  readonly code: Code;
  readonly message: string;
  /** The end of what a failed setup or check printed. */
  readonly output?: string;
}

/** What a handoff has to tell the coordinator. */
export interface Notes {
  readonly questions: NonNullable<Handoff['questions']>;
  readonly findings: NonNullable<Handoff['discovered']>;
  readonly requests: NonNullable<Handoff['shared_change_requests']>;
}

export interface Verdict extends Partial<Notes> {
  readonly status: 'landed' | 'landable' | 'refused' | 'already-landed';
  readonly reasons: readonly Reason[];
  /** The merge that was pushed. */
  readonly merge?: string;
  /** The integration branch, and its remote unless it is a local one. */
  readonly into?: { readonly branch: string; readonly remote: 'origin' | null };
  /** A check ran on the merge, and passed. */
  readonly verified?: boolean;
  readonly warnings?: readonly string[];
}

/** A message quotes the branch's names and files, so it is made safe to print. */
export const reason = (code: Code, message: string): Reason => ({ code, message: plainLine(message, 2000) });

export const refused = (reasons: readonly Reason[]): Verdict => ({ status: 'refused', reasons });

export function notesOf(handoff: Handoff | undefined): Notes {
  const { questions = [], discovered: findings = [], shared_change_requests: requests = [] } = handoff ?? {};
  return { questions, findings, requests };
}

const MAX_LISTED = 10;

export function listOf(paths: readonly string[]): string {
  const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : '';
  return paths.slice(0, MAX_LISTED).join(', ') + more;
}
