import { inertText } from '../base/text.ts';

export const MAX_COLUMNS = 400;
const COLUMNS_BEFORE = 100;
const CUT = '[…cut…]';

/** A line as a result shows it. Of a long one, that is the part around a position, with a mark for what is cut. */
export function excerptOf(line: string, position = 0): string {
  const text = line.replace(/\r?\n?$/, '');
  const start = Math.max(0, Math.min(position - COLUMNS_BEFORE, text.length - MAX_COLUMNS));
  const shown = inertText(text.slice(start, start + MAX_COLUMNS)).replace(/\p{Cs}/gu, '\ufffd');
  return `${start > 0 ? CUT : ''}${shown}${start + MAX_COLUMNS < text.length ? CUT : ''}`;
}
