import { plainLine } from '../../base/text.ts';
import { SHA } from './names.ts';

export interface Ready {
  readonly sha: string;
  /** `undefined` for `pending`. */
  readonly pullRequest: string | undefined;
}

export const isWebAddress = (text: string): boolean => /^https?:\/\/[^\s\p{C}]+$/u.test(text);

/** Returns what the line claims for this epic, or what is wrong with it. */
export function parseReadyLine(text: string, epic: string): Ready | { problem: string } {
  const line = text.trim();
  const [, id, sha = '', url = ''] = /^EPIC +(\S+) +READY +(\S+) +(\S+)$/.exec(line) ?? [];
  const problem = (what: string) => ({ problem: plainLine(what, 500) });
  if (/^EPIC \S+ BLOCKED\b/.test(line)) return problem(`The worker is blocked, not ready: ${line}`);
  if (!id) return problem(`The line must read EPIC ${epic} READY <sha> <url|pending>, and it reads "${line}".`);
  if (id !== epic) return problem(`The line is for ${id}, and the brief is for ${epic}.`);
  if (!SHA.test(sha)) return problem(`"${sha}" is not a whole sha of 40 lowercase hex digits.`);
  if (url === 'pending') return { sha, pullRequest: undefined };
  return isWebAddress(url) ? { sha, pullRequest: url } : problem(`"${url}" is neither a URL nor "pending".`);
}
