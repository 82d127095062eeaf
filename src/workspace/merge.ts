import { diffArrays } from 'diff';

/** Lines `start` up to `end` of the base give way to `text`. */
interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Larger files are not merged, and so their common state is not kept. */
export const MAX_MERGE_BYTES = 2e6;
/** Past this many changed lines the comparison would take seconds. */
const MAX_EDITS = 4000;

export const isMergeable = (content: Buffer): boolean => content.length <= MAX_MERGE_BYTES && !content.includes(0);

export const linesOf = (content: Buffer): string[] => content.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Joins two sides' changes to a text. Returns `undefined` if they touch the same lines. */
export function merge(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  if (![base, ours, theirs].every(isMergeable)) return undefined;
  const lines = linesOf(base);
  const [own, other] = [ours, theirs].map((side) => editsOf(lines, linesOf(side)));
  if (!own || !other) return undefined;
  let [merged, previous]: [string, Edit | undefined] = ['', undefined];
  for (const edit of [...own, ...other].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (previous && edit.start === previous.start && edit.end === previous.end) {
      if (edit.text === previous.text) continue;
      return undefined;
    }
    if (previous && (edit.start < previous.end || (edit.start === previous.end && repeats(previous, edit))))
      return undefined;
    merged += lines.slice(previous?.end ?? 0, edit.start).join('');
    // One side has taken the last newline away, and the other has added lines after it.
    if (merged !== '' && !merged.endsWith('\n') && edit.text !== '') return undefined;
    merged += edit.text;
    previous = edit;
  }
  return Buffer.from(merged + lines.slice(previous?.end ?? 0).join(''), 'latin1');
}

/** Lines that both sides added may be counted with a neighbouring edit on one of them, and would then come twice. */
const repeats = (first: Edit, second: Edit): boolean =>
  (first.start === first.end && second.text.startsWith(first.text)) ||
  (second.start === second.end && first.text.endsWith(second.text));

function editsOf(base: string[], side: string[]): Edit[] | undefined {
  const pieces = diffArrays(base, side, { maxEditLength: MAX_EDITS });
  if (!pieces) return undefined;
  const edits: Edit[] = [];
  let position = 0;
  for (const { added, removed, value } of pieces) {
    const start = position;
    if (!added) position += value.length;
    if (!added && !removed) continue;
    const before = edits.at(-1)?.end === start ? edits.pop() : undefined;
    edits.push({
      start: before?.start ?? start,
      end: position,
      text: (before?.text ?? '') + (added ? value.join('') : ''),
    });
  }
  return edits;
}
