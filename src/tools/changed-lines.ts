// What `edit_file` shows of its work: `-LINE:text` for each line that went, and `+LINE:text` for each that came.

import { diffLines } from 'diff';
import { excerptOf } from './excerpt.ts';
import { lineCounter } from './line-counter.ts';
import type { Replacement } from './replace.ts';

const MAX_LINES = 40;
/** Beyond this, finding the lines that stayed takes too long. */
const MAX_DIFFERENCES = 500;

/** Whole lines around one or more places of an edit, as offsets into the old text and the new. */
interface Region {
  readonly start: number;
  readonly newStart: number;
  /** Where its first change begins, from its start. */
  readonly column: number;
  end: number;
  newEnd: number;
}

export function changedLines(replacement: Replacement): string[] {
  const { before, after, decode } = replacement;
  const shown: string[] = [];
  const [oldLineAt, newLineAt] = [lineCounter(before), lineCounter(after)];
  for (const { start, end, newStart, newEnd, column } of regionsOf(replacement)) {
    const [old, fresh] = [decode(before.slice(start, end)), decode(after.slice(newStart, newEnd))];
    const position = decode(before.slice(start, start + column)).length;
    const first = { '-': oldLineAt(start), '+': newLineAt(newStart) };
    for (const { sign, index, text } of differences(old, fresh)) {
      if (shown.length === MAX_LINES) return [...shown, '[More lines changed.]'];
      shown.push(`${sign}${first[sign] + index}:${excerptOf(text, index === 0 ? position : 0)}`);
    }
  }
  return shown;
}

function* regionsOf({ before, places }: Replacement): Generator<Region> {
  let region: Region | undefined;
  let growth = 0;
  for (const { start, end, length } of places) {
    if (!region || start >= region.end) {
      if (region) yield region;
      const lineStart = start === 0 ? 0 : before.lastIndexOf('\n', start - 1) + 1;
      region = { start: lineStart, newStart: lineStart + growth, column: start - lineStart, end: 0, newEnd: 0 };
    }
    growth += length - (end - start);
    if (end >= region.end) region.end = before.indexOf('\n', end) + 1 || before.length;
    region.newEnd = region.end + growth;
  }
  if (region) yield region;
}

function* differences(old: string, fresh: string): Generator<{ sign: '-' | '+'; index: number; text: string }> {
  const parts = diffLines(old, fresh, { maxEditLength: MAX_DIFFERENCES }) ?? [
    { value: old, removed: true, added: false },
    { value: fresh, removed: false, added: true },
  ];
  let [oldIndex, newIndex] = [0, 0];
  for (const { value, added, removed } of parts) {
    for (const [text] of value.matchAll(/[^\n]*\n|[^\n]+/g)) {
      if (removed) yield { sign: '-', index: oldIndex, text };
      if (added) yield { sign: '+', index: newIndex, text };
      if (!added) oldIndex++;
      if (!removed) newIndex++;
    }
  }
}
