import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { pathsIn, readSections } from './brief-paths.ts';
import { EPIC_ID } from './names.ts';
import { isBranchName } from './rules.ts';

export interface Brief {
  readonly epic: string;
  readonly branch: string;
  /** What the worker may change: its scope, and this epic's grants. */
  readonly allowed: readonly string[];
}

const FIRST_LINE = /^EPIC (\S+): branch (\S+), scope (?:(and grants below)\b.*|(.*?)(?:, grants (.*))?)$/;

const branchOf = (text: string): string | undefined => /^EPIC \S+: branch ([^\s,]+)/.exec(firstLine(text))?.[1];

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
    throw new EnvhopError(
      'invalid-input',
      `The brief's id, "${plainLine(epic, 80)}", is not like app-12, PROJ-7 or 123.`,
    );
  if (!isBranchName(branch))
    throw new EnvhopError('invalid-input', `The brief's "${plainLine(branch, 80)}" is not a branch name.`);
  const { own, granted } = isLong ? readSections(text) : { own: pathsIn(scope), granted: pathsIn(grants) };
  if (own.length === 0) {
    const where = isLong ? 'under "## Scope", one on each line' : 'after "scope"';
    throw new EnvhopError('invalid-input', `The brief has no scope. List its paths ${where}.`);
  }
  return { epic, branch, allowed: [...own, ...granted] };
}

/** It may be a heading, or stand whole in bold or in backticks. */
function firstLine(text: string): string {
  const line = (text.split('\n', 1)[0] ?? '').replace(/\s+/g, ' ').trim();
  return line.replace(/^#+ /, '').replace(/^(\*\*|__|`)(.*)\1$/, '$2');
}
