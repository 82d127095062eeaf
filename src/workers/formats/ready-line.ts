import { plainLine } from '../../base/text.ts';
import { SHA } from './names.ts';

export interface Ready {
  readonly sha: string;
  /** `undefined` for `pending`. */
  readonly pullRequest: string | undefined;
}

export const isWebAddress = (text: string): boolean => /^https?:\/\/[^\s\p{C}]+$/u.test(text);

const MAX_LINE = 4000;
const CLOSING = /^((?:\d+\.)?[\s>#*_`+"-]*)EPIC[\s*_`]+([\w.-]+?)[\s*_`:]+(READY|BLOCKED)(?![a-z\d])(.*)$/i;

/** The last line of an answer that calls this epic ready or blocked, without its Markdown. */
export const closingLine = (answer: string, epic: string): string | undefined =>
  answer
    .split('\n')
    .map(withoutMarkdown)
    .findLast((line) => /^EPIC (\S+) (READY|BLOCKED)\b/.exec(line)?.[1] === epic);

/** Returns what the line claims for this epic, or what is wrong with it. */
export function parseReadyLine(text: string, epic: string): Ready | { problem: string } {
  const line = closingLine(text, epic) ?? withoutMarkdown(text);
  const [, id, sha = '', url = ''] = /^EPIC (\S+) READY (\S+) (\S+)$/.exec(line) ?? [];
  const problem = (what: string) => ({ problem: plainLine(what, 500) });
  if (/^EPIC \S+ BLOCKED\b/.test(line)) return problem(`The worker is blocked, not ready: ${line}`);
  if (!id) return problem(`The line must read EPIC ${epic} READY <sha> <url|pending>, and it reads "${line}".`);
  if (id !== epic) return problem(`The line is for ${id}, and the brief is for ${epic}.`);
  if (!SHA.test(sha)) return problem(`"${sha}" is not a whole sha of 40 lowercase hex digits.`);
  if (url === 'pending') return { sha, pullRequest: undefined };
  return isWebAddress(url) ? { sha, pullRequest: url } : problem(`"${url}" is neither a URL nor "pending".`);
}

/** Models put the line, or parts of it, in bold, in backticks, in a list or in a link. */
function withoutMarkdown(text: string): string {
  const line = text.slice(0, MAX_LINE).trim();
  const [, opening = '', id, state, rest = ''] = CLOSING.exec(line) ?? [];
  // In lower case it is a sentence about the epic.
  if (state === 'BLOCKED') return `EPIC ${id} BLOCKED ${reasonIn(rest, opening)}`.trim();
  if (state !== 'READY') return line;
  const words = rest.replace(/\[[^[\]]*\]\(([^()\s]+)\)/g, '$1').split(/\s+/);
  const bare = words.map((word) => word.replace(/^[*_`<":]+|(?<![*_`>".,])[*_`>".,]+$/g, ''));
  return ['EPIC', id, state, ...bare.filter(Boolean)].join(' ');
}

/** The reason is the worker's own text, so only the marks that close those before EPIC go. */
function reasonIn(rest: string, opening: string): string {
  const marks = [...(/[*_`"]+$/.exec(opening)?.[0] ?? '')].reverse().join('');
  const reason = rest.replace(/^[*_`:]+/, '').trim();
  return marks && reason.endsWith(marks) && !/^:?[*_`]/.test(rest) ? reason.slice(0, -marks.length) : reason;
}
