import { EnvhopError } from '../../base/error.ts';
import { inertText, plainLine } from '../../base/text.ts';
import type { Hunk, HunkLine } from './parse.ts';

/** Each is tried over the whole file before the next, looser one. */
const LIKENESSES: readonly ((line: string) => string)[] = [
  (line) => line,
  withoutTrailingSpace,
  withoutSpace,
  (line) =>
    withoutSpace(line)
      .replace(/[\u2010-\u2015\u2212]/g, '-')
      .replace(/[\u2018-\u201b]/g, "'")
      .replace(/[\u201c-\u201f]/g, '"')
      .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, ' '),
];

/** Returns a file's text with the hunks applied. Lines that stay keep their own ends; new ones get the first line's. */
export function applyHunks(text: string, hunks: readonly Hunk[], path: string): string {
  const rows = text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
  const lines = rows.map((row) => row.replace(/\r?\n?$/, ''));
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const find = finderIn(lines);
  const removed = new Set<number>();
  const added = new Map<number, string>();
  const add = (index: number, line: string) => added.set(index, (added.get(index) ?? '') + line + lineEnd);

  let position = 0;
  for (const hunk of hunks) {
    if (hunk.anchor !== undefined) {
      position = find([hunk.anchor], position, false) + 1;
      if (position === 0) throw missing(path, [hunk.anchor]);
    }
    if (oldSide(hunk.lines).length === 0) {
      for (const line of hunk.lines) add(lines.length, line.text);
      continue;
    }
    const forms = [hunk.lines, withoutLastBlank(hunk.lines)];
    const starts = forms.map((form) => find(oldSide(form), position, hunk.atEnd ?? false));
    const fitting = starts.findIndex((start) => start >= 0);
    if (fitting < 0) throw missing(path, oldSide(hunk.lines));
    position = starts[fitting] ?? 0;
    for (const line of forms[fitting] ?? []) {
      if (line.sign === '+') add(position, line.text);
      else if (line.sign === '-') removed.add(position++);
      else position++;
    }
  }
  const kept = (row: string, index: number) => (removed.has(index) ? '' : row + (row === lines[index] ? lineEnd : ''));
  return (
    rows.map((row, index) => (added.get(index) ?? '') + kept(row, index)).join('') + (added.get(rows.length) ?? '')
  );
}

const oldSide = (lines: readonly HunkLine[]) => lines.filter(({ sign }) => sign !== '+').map(({ text }) => text);

/** A blank line at the end of a hunk often stands for nothing but the file's last newline. */
function withoutLastBlank(lines: readonly HunkLine[]): readonly HunkLine[] {
  const lastOld = lines.findLastIndex(({ sign }) => sign !== '+');
  const lastNew = lines.findLastIndex(({ sign }) => sign !== '-');
  if (lines[lastOld]?.text !== '') return lines;
  const dropsNew = lines[lastNew]?.text === '';
  return lines.flatMap((line, index): HunkLine[] => {
    const inOld = line.sign !== '+' && index !== lastOld;
    const inNew = line.sign !== '-' && !(dropsNew && index === lastNew);
    return inOld || inNew ? [{ sign: inOld && inNew ? ' ' : inOld ? '-' : '+', text: line.text }] : [];
  });
}

/** The finder returns where `wanted` starts, at or after `from`, or -1. */
function finderIn(lines: readonly string[]) {
  const views: string[][] = [];
  return (wanted: readonly string[], from: number, atEnd: boolean): number => {
    if (wanted.length === 0) return from;
    const last = lines.length - wanted.length;
    for (const [level, likeness] of LIKENESSES.entries()) {
      views[level] ??= lines.map(likeness);
      const [view, pattern] = [views[level], wanted.map(likeness)];
      for (let start = atEnd ? Math.max(from, last) : from; start <= last; start++) {
        if (pattern.every((line, offset) => view[start + offset] === line)) return start;
      }
    }
    return -1;
  };
}

// To JavaScript a byte order mark is white space. To Codex it is not, so a patch never removes one unseen.
function withoutTrailingSpace(line: string): string {
  return line.slice(0, Math.max(line.trimEnd().length, line.lastIndexOf('\ufeff') + 1));
}

function withoutSpace(line: string): string {
  return withoutTrailingSpace(line).replace(/^\p{White_Space}+/u, '');
}

const missing = (path: string, lines: readonly string[]) =>
  new EnvhopError(
    'conflict',
    `Nothing was changed: ${plainLine(path)} lacks these lines, or has them before an earlier hunk.\n` +
      inertText(lines.join('\n').slice(0, 2000)),
  );
