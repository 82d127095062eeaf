import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { EPIC_ID } from './names.ts';
import { isBranchName } from './rules.ts';

export interface Brief {
  readonly epic: string;
  readonly branch: string;
  /** What the worker may change: its scope, and this epic's grants. */
  readonly allowed: readonly string[];
}

const FIRST_LINE = /^EPIC (\S+): branch (\S+), scope (?:(and grants below)\.?|(.*?)(?:, grants (.*))?)$/;
const REMARK = /(?<=\s)\((?:[^()]|\([^()]*\))*\)(?=\s|$)/g;

export const branchOf = (text: string): string | undefined => /^EPIC \S+: branch ([^\s,]+)/.exec(firstLine(text))?.[1];

/** Any other message is a question. */
export const looksLikeBrief = (text: string): boolean => branchOf(text) !== undefined;

/** Takes the text as `readMessage` returns it. */
export function parseBrief(text: string): Brief {
  const [, epic, branch, isLong, scope = '', grants = ''] = FIRST_LINE.exec(firstLine(text)) ?? [];
  if (!epic || !branch) {
    throw new EnvhopError(
      'invalid-input',
      'A brief starts with the line `EPIC <id>: branch <branch>, scope <paths>, grants <paths>`.',
    );
  }
  if (!EPIC_ID.test(epic))
    throw new EnvhopError('invalid-input', `The brief's id, "${plainLine(epic, 80)}", is not like app-12.`);
  if (!isBranchName(branch))
    throw new EnvhopError('invalid-input', `The brief's "${plainLine(branch, 80)}" is not a branch name.`);
  const own = isLong ? section(text, /^scope\b/i) : words(scope);
  if (own.length === 0) {
    const where = isLong ? 'on indented lines under "## Scope"' : 'after "scope"';
    throw new EnvhopError('invalid-input', `The brief has no scope. List its paths ${where}.`);
  }
  return { epic, branch, allowed: [...own, ...(isLong ? section(text, /^grants\b/i) : words(grants))] };
}

const firstLine = (text: string): string => (text.split('\n', 1)[0] ?? '').replace(/\s+/g, ' ').trim();

function words(text: string): string[] {
  if (/^none\.?$/i.test(text)) return [];
  return (text.match(/\S+/g) ?? []).map((word) => word.replace(/,$/, '').replace(/^`(.+)`$/, '$1'));
}

function section(text: string, title: RegExp): string[] {
  const sections = text.split(/^#+ +/m).filter((part) => title.test(part));
  const lines = sections.flatMap((part) => part.replace(REMARK, '').match(/^[ \t\u00a0]+\S.*/gm) ?? []);
  // A line is several paths, or one with a space in it.
  return lines.map((line) => line.trim()).flatMap((line) => [...words(line), ...(/\s/.test(line) ? [line] : [])]);
}
