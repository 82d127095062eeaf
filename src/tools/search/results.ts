// Turns what a target found into one page of results.

import { visibleJson } from '../../base/visible.ts';
import type { FoundFile, SearchOutput } from '../../machine/search.ts';
import { excerptOf, MAX_COLUMNS } from '../excerpt.ts';
import { MAX_TEXT } from '../tool.ts';
import { decodeLine } from './local-regex.ts';

export const PAGE_SIZE = 200;

export interface View {
  /** `paths` lists every file, and `files` those with a match. */
  readonly show: 'paths' | 'files' | 'lines';
  readonly offset: number;
  readonly context: number;
}

export interface Results {
  readonly lines: readonly string[];
  /** How many files or matching lines they hold. */
  readonly count: number;
  readonly hasMore: boolean;
  /** grep gave a line that does not match. */
  readonly hadFalseMatch: boolean;
  /** The match of a line lies beyond the part of it that came. */
  readonly needsWholeLines: boolean;
}

interface Line {
  readonly number: number;
  readonly text: string;
  readonly isMatch: boolean;
  /** Where its match begins, if it is long. */
  readonly position: number;
}

/** `regex` checks the lines that grep gave, and finds the match in a long line. */
export function pageOf({ files, usedGrep }: SearchOutput, view: View, regex: RegExp | undefined): Results {
  const page = new Page(view.offset);
  let [hadFalseMatch, needsWholeLines] = [false, false];
  for (const file of files) {
    const lines = file.lines.map(({ number, bytes, isMatch, isCut }): Line => {
      const text = number === 1 ? decodeLine(bytes).replace(/^\ufeff/, '') : decodeLine(bytes);
      const needsPosition = view.show === 'lines' && text.length > MAX_COLUMNS;
      if (!isMatch || !regex || !(usedGrep || needsPosition)) return { number, text, isMatch, position: 0 };
      const found = regex.exec(text);
      // Near the cut, `$` and `\b` mean nothing, and too little is left to show.
      const isUnsure = isCut && (!found || found.index + found[0].length > text.length - MAX_COLUMNS);
      needsWholeLines ||= isUnsure;
      hadFalseMatch ||= !isCut && usedGrep && !found;
      return { number, text, isMatch: !usedGrep || found !== null, position: isUnsure ? 0 : (found?.index ?? 0) };
    });
    if (view.show === 'lines') addLines(page, nameOf(file), lines, view.context);
    else if (view.show === 'paths' || lines.some(({ isMatch }) => isMatch)) page.add(() => [nameOf(file)]);
    if (page.hasMore) break;
  }
  return { lines: page.lines, count: page.count, hasMore: page.hasMore, hadFalseMatch, needsWholeLines };
}

class Page {
  readonly lines: string[] = [];
  count = 0;
  hasMore = false;
  #room = MAX_TEXT;

  constructor(private toSkip: number) {}

  /** Adds one result, unless it belongs to another page. */
  add(render: () => readonly string[]): void {
    if (this.toSkip-- > 0 || this.hasMore) return;
    const lines = render();
    this.#room -= lines.join('\n').length + 1;
    this.hasMore = this.count === PAGE_SIZE || (this.#room < 0 && this.count > 0);
    if (this.hasMore) return;
    this.lines.push(...lines);
    this.count++;
  }
}

function addLines(page: Page, name: string, lines: readonly Line[], context: number): void {
  let lastShown = -1;
  for (const [index, match] of lines.entries()) {
    if (!match.isMatch) continue;
    page.add(() => {
      const group = around(lines, index, context).filter(({ number }) => number > lastShown);
      const startsGroup = context > 0 && page.count > 0 && group[0]?.number !== lastShown + 1;
      lastShown = group.at(-1)?.number ?? lastShown;
      const shown = group.map(({ number, text, isMatch, position }) =>
        [name, number, excerptOf(text, position)].join(isMatch ? ':' : '-'),
      );
      return startsGroup ? ['--', ...shown] : shown;
    });
  }
}

/** A match with its context, which ends at the next match on either side. */
function around(lines: readonly Line[], index: number, context: number): readonly Line[] {
  const isContext = (distance: number) => Math.abs(distance) <= context && lines[index + distance]?.isMatch === false;
  let [before, after] = [0, 0];
  while (isContext(-before - 1)) before++;
  while (isContext(after + 1)) after++;
  return lines.slice(index - before, index + after + 1);
}

/** A name that could pass for two lines, or hide a part of itself, is shown as a JSON string. */
export function nameOf({ path }: FoundFile): string {
  const name = path.replace(/^\.\//, '');
  return /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|^"/u.test(name) ? visibleJson(name) : name;
}
