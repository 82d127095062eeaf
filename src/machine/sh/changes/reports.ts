import { visibleLine } from '../../../base/visible.ts';

/** What a script's `report` prints. */
export interface Report {
  readonly word: string;
  readonly text: string;
}

const MAX_NOTES = 20;

export function parseReport(record: Buffer | string): Report {
  const [, word = '', text = ''] = /^([\w-]+) (.*)$/s.exec(record.toString()) ?? [];
  return { word, text };
}

export const parseReports = (output: Buffer | string): Report[] =>
  `${output}`.split('\0').slice(0, -1).map(parseReport);

export const shownPath = (path: string): string => visibleLine(path, 300);

/** Words the reports of recovery.sh. */
export function recoveryNotes(reports: readonly Report[]): string[] {
  const outcomes = reports.flatMap(({ word, text }) => {
    const [, steps, file] = /^(\d{1,9}) (.*)$/s.exec(text) ?? [];
    if (file === undefined) return [];
    const more = Number(steps) - 1;
    const what = `An interrupted change to ${shownPath(file)}${more > 0 ? ` and ${more} more` : ''}`;
    if (word === 'finished') return `${what} has now been finished.`;
    if (word === 'undone') return `${what} has been undone.`;
    return word === 'unfinished' ? `${what} could not be finished. Check what it was to change.` : [];
  });
  const files = reports.flatMap(({ word, text }) => {
    if (word === 'kept') return `${shownPath(text)} has changed since, and was left as it is.`;
    return word === 'saved' ? `Old content that could not be put back is in ${shownPath(text)}.` : [];
  });
  const notes = [...outcomes, ...files];
  return notes.length > MAX_NOTES
    ? [...notes.slice(0, MAX_NOTES), `There are ${notes.length - MAX_NOTES} more such notes.`]
    : notes;
}

/** What became of a change that failed, from the files that had to be saved. */
export function outcomeOfFailure(reports: readonly Report[]): string {
  const saved = reports.filter(({ word }) => word === 'saved').slice(0, MAX_NOTES);
  if (saved.length === 0) return 'Nothing was changed.';
  return `Undoing failed too; the old content is in ${saved.map(({ text }) => shownPath(text)).join(', ')}.`;
}
