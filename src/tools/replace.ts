import { EnvhopError } from '../base/error.ts';
import { megabytes } from '../base/text.ts';
import { editableText } from './editable-text.ts';
import { lineCounter } from './line-counter.ts';
import { MAX_FILE_BYTES } from './tool.ts';

type Span = readonly [start: number, end: number];

const LISTED_LINES = 10;
const MAX_PLACES = 1e6;

export interface Replacement {
  readonly content: Buffer;
  /** The file in its own code units, which `decode` makes text of. */
  readonly before: string;
  readonly after: string;
  decode(units: string): string;
  /** Each span of `before` that went, and the length of what took its place. */
  readonly places: readonly { readonly start: number; readonly end: number; readonly length: number }[];
}

export function replaceText(file: Buffer, oldText: string, newText: string, all: boolean): Replacement {
  const { units: text, bytesPerUnit, encode, decode, toBytes, checkMatch } = editableText(file);
  const [old, fresh] = [encode(oldText), encode(newText)];
  // A model writes "\n" whatever the file has. One that writes "\r" means its line ends exactly.
  const adapts = text.includes('\r\n') && !old.includes('\r');
  const spans = adapts ? spansWithout(/\r(?=\n)/g, text, old) : spansOf(text, old);
  const [first, second] = spans;
  if (!first) throw notFound(text, old);
  if (!all && (second || overlapsItself(text, old, first))) throw notUnique(text, old, spans);
  if (file.length + spans.length * (fresh.length - old.length) * bytesPerUnit > MAX_FILE_BYTES) {
    throw new EnvhopError(
      'over-limit',
      `The file would grow past the limit of ${megabytes(MAX_FILE_BYTES)}. Nothing was written.`,
    );
  }

  let edited = '';
  let position = 0;
  const keepsEnds = adapts && fresh.includes('\n') && !fresh.includes('\r');
  const places = spans.map(([start, end]) => {
    checkMatch(start, end);
    const inserted = keepsEnds ? withLineEndsAt(text, start, end, old, fresh) : fresh;
    edited += text.slice(position, start) + inserted;
    position = end;
    return { start, end, length: inserted.length };
  });
  const after = edited + text.slice(position);
  return { content: toBytes(after), before: text, after, decode, places };
}

function spansOf(text: string, old: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(old); at >= 0; at = text.indexOf(old, at + old.length)) {
    if (spans.push([at, at + old.length]) > MAX_PLACES) {
      throw new EnvhopError(
        'over-limit',
        'old_string occurs over a million times. Use a command for that. Nothing was written.',
      );
    }
  }
  return spans;
}

/** Searches the text as if it had none of the `ignored` characters. */
function spansWithout(ignored: RegExp, text: string, old: string): Span[] {
  const gaps = text.matchAll(ignored);
  let gap = gaps.next().value;
  let skipped = 0;
  const inText = (position: number) => {
    for (; gap && gap.index < position + skipped; gap = gaps.next().value) skipped += gap[0].length;
    return position + skipped;
  };
  return spansOf(text.replace(ignored, ''), old).map(([start, end]) => [inText(start), inText(end)]);
}

/** "aa" is in "aaa" twice, though it can be replaced only once. */
const overlapsItself = (text: string, old: string, [start, end]: Span): boolean =>
  text.slice(start + 1, end + old.length).includes(old) && text.startsWith(old, start);

/** Gives each new line the end of the old line that it stands for, counting from both ends of the edit. */
function withLineEndsAt(text: string, start: number, end: number, old: string, fresh: string): string {
  const ends = text.slice(start, end).match(/\r?\n/g) ?? [];
  const next = text.indexOf('\n', start);
  const usual = text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
  const [oldLines, lines] = [old.split('\n'), fresh.split('\n')];
  const changedAt = lines.findIndex((line, index) => line !== oldLines[index]);
  const grown = lines.length - oldLines.length;
  const endOf = (index: number) => ends[index < changedAt ? index : index - grown] ?? usual;
  return lines.map((line, index) => (index < lines.length - 1 ? line + endOf(index) : line)).join('');
}

function notFound(text: string, old: string): EnvhopError {
  const squeezed = old.replace(/[ \t\r\n]+/g, '');
  const near = squeezed.length > 1 ? spansWithout(/[ \t\r\n]+/g, text, squeezed) : [];
  const opening = old.split('\n').find((line) => line.trim().length > 3);
  const begins = near.length === 0 && opening ? spansOf(text, opening.trim()) : [];
  const hint = [
    near.length > 0 && `It differs only in white space from the text at ${linesOf(text, near)}.`,
    begins.length > 0 && `Its first line is at ${linesOf(text, begins)}, but what follows differs.`,
  ].find(Boolean);
  return new EnvhopError(
    'not-found',
    `old_string was not found. ${hint ?? 'Read the file again.'} Nothing was written.`,
  );
}

function notUnique(text: string, old: string, spans: readonly Span[]): EnvhopError {
  const times = spans.length > 1 ? `${spans.length} times` : `more than once, in ${old.length} overlapping characters`;
  const advice = 'Add more of its context, or set replace_all. Nothing was written.';
  return new EnvhopError('conflict', `old_string occurs ${times}, at ${linesOf(text, spans)}. ${advice}`);
}

function linesOf(text: string, spans: readonly Span[]): string {
  const lineAt = lineCounter(text);
  const blank = /[ \t\r\n]*/y;
  const numbers = spans.slice(0, LISTED_LINES).map(([start]) => {
    blank.lastIndex = start;
    return lineAt(start + (blank.exec(text)?.[0].length ?? 0));
  });
  return `${numbers.length > 1 ? 'lines' : 'line'} ${numbers.join(', ')}${spans.length > LISTED_LINES ? ' and more' : ''}`;
}
