// A verdict as a person reads it.
import { visibleLine, visibleLines } from '../../base/visible.ts';
import type { Git } from '../../workers/git.ts';
import type { Verdict } from '../../workers/landing/verdict.ts';
import { colors } from '../colors.ts';

export interface Outcome extends Verdict {
  readonly epic: string;
  readonly profile: string | null;
  /** With `--delete-branch`: the branch, and where it is gone. */
  readonly deleted?: { readonly branch: string; readonly from: readonly string[] };
  readonly sentBack?: boolean;
}

const MAX_NOTES = 50;

export function describe(outcome: Outcome): string {
  const { status, epic, merge, reasons, questions = [], findings = [], requests = [] } = outcome;
  const colour = status === 'refused' ? colors.red : colors.green;
  const isReason = reasons.some(({ code }) => code === 'question');
  const about = (paths: readonly string[] = []) => (paths.length > 0 ? ` (${paths.join(', ')})` : '');
  const notes = [
    ...questions.flatMap(({ text, blocking }) =>
      blocking && isReason ? [] : labelled(blocking ? 'blocking question' : 'question', text),
    ),
    ...findings.map(({ text, paths }) => labelled('finding', text + about(paths))),
    ...requests.map(({ text, paths }) => labelled('needs a change', text + about(paths))),
  ];
  const more = notes.length > MAX_NOTES ? [`  ${notes.length - MAX_NOTES} more are in handoff/${epic}.json.`] : [];
  return [
    `${colour(status)}: ${visibleLine(epic)}${merge ? ` as ${merge}` : ''}`,
    ...whatHappened(outcome).map((sentence) => `  ${visibleLine(sentence)}`),
    ...reasons.map(({ code, message }) => labelled(code === 'question' ? 'blocking question' : code, message)),
    ...notes.slice(0, MAX_NOTES),
    ...more,
  ].join('\n');
}

/** A worker's text is indented throughout, so that none of its lines passes for a verdict. */
const labelled = (label: string, text: string): string =>
  `  ${colors.bold(label)}: ${visibleLines(text.length > 2000 ? `${text.slice(0, 2000)}…` : text).replaceAll('\n', '\n    ')}`;

function whatHappened({ status, into, verified, deleted }: Outcome): string[] {
  if (!into || status === 'refused') return [];
  const branch = into.remote ? `${into.branch} at ${into.remote}` : into.branch;
  const check = verified ? 'The merge passed its check.' : 'The merge is not verified.';
  const sentences = {
    landed: `Moved ${branch}. ${check}`,
    landable: `It would move ${branch}. ${check}`,
    'already-landed': `It is in ${branch}.`,
  };
  const places = deleted?.from.map((place) => (place === 'local' ? 'here' : `at ${place}`)) ?? [];
  return [sentences[status], ...(places.length > 0 ? [`Deleted ${deleted?.branch} ${places.join(' and ')}.`] : [])];
}

/** A landing at origin leaves the user's own branch where it was. */
export async function catchUpAdvice(git: Git, { into, merge }: Verdict): Promise<string | undefined> {
  if (!merge || !into?.remote || (await git.ask('branch', '--show-current')) !== into.branch) return undefined;
  const how = (await git.isAncestor('HEAD', merge)) ? '--ff-only' : '--rebase';
  return `Your checkout is unchanged. To get what has landed: git pull ${how} origin ${into.branch}`;
}
