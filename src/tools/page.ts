// What one result of `read_file` holds.
import { StringDecoder } from 'node:string_decoder';
import { MAX_TEXT } from './tool.ts';

/** A longer line is mostly data, such as a notebook's picture, and would fill the model's context. */
const MAX_LINE = 2000;

export interface Page {
  readonly text: string;
  readonly lines: number;
  /** The lines that are cut short, counted from 0. */
  readonly cut: readonly number[];
  /** How many of the bytes its lines take. */
  readonly used: number;
  /** The bytes ran out before it was full, so more of them would show more. */
  readonly wantsMore: boolean;
}

/** `isWhole` says that the file ends where the bytes do. A single line that is asked for may fill the page. */
export function pageOf(bytes: Buffer, isWhole: boolean, limit: number): Page {
  const all = isWhole && bytes.length <= MAX_TEXT && wholePage(bytes, limit);
  if (all) return all;
  const maxLine = limit === 1 ? MAX_TEXT : MAX_LINE;
  const cut: number[] = [];
  let [text, lines, used] = ['', 0, 0];
  let wantsMore = !isWhole;
  while (used < bytes.length) {
    const next = bytes.indexOf('\n', used) + 1;
    const isComplete = next > 0 || isWhole;
    if (!isComplete && lines > 0) break;
    const line = showLine(bytes.subarray(used, next || undefined), isComplete, maxLine);
    if (lines > 0 && text.length + line.text.length > MAX_TEXT) return { text, lines, cut, used, wantsMore: false };
    if (line.isCut) cut.push(lines);
    text += line.text;
    used = next || bytes.length;
    if (++lines < limit) continue;
    wantsMore = !isComplete;
    break;
  }
  return { text, lines, cut, used, wantsMore };
}

/** Most files fit on a page as they are, and are decoded far sooner at once than line by line. */
function wholePage(bytes: Buffer, limit: number): Page | undefined {
  const text = bytes.toString();
  const lines = text.split('\n');
  if (lines.at(-1) === '') lines.pop();
  if (lines.length > limit || lines.some(({ length }) => length > MAX_LINE)) return undefined;
  return { text, lines: lines.length, cut: [], used: bytes.length, wantsMore: false };
}

function showLine(bytes: Buffer, isComplete: boolean, maxLine: number): { text: string; isCut: boolean } {
  if (isComplete && bytes.length <= maxLine) return { text: bytes.toString(), isCut: false };
  const ending = /\r?\n$/.exec(bytes.toString('latin1', Math.max(0, bytes.length - 2)))?.[0] ?? '';
  const content = bytes.subarray(0, bytes.length - ending.length);
  // A character has at most four bytes, so these are more than are shown.
  const start = new StringDecoder().write(content.subarray(0, (maxLine + 2) * 4));
  if (isComplete && start.length <= maxLine) return { text: bytes.toString(), isCut: false };
  const shown = start.slice(0, maxLine).replace(/\p{Cs}$/u, '');
  const rest = Math.max(0, content.length - Buffer.byteLength(shown));
  return { text: `${shown}[… ${isComplete ? '' : 'over '}${rest} more bytes]${ending}`, isCut: true };
}
