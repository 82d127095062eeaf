// Codex's patch format. What is accepted is checked against Codex's own program, in the tests.
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';

export interface HunkLine {
  readonly sign: ' ' | '-' | '+';
  readonly text: string;
}

export interface Hunk {
  /** A line to find first, from after `@@`. */
  readonly anchor?: string;
  readonly lines: HunkLine[];
  atEnd?: boolean;
}

export type Operation =
  | { readonly verb: 'Add'; readonly path: string; readonly lines: string[] }
  | { readonly verb: 'Delete'; readonly path: string }
  | Update;

interface Update {
  readonly verb: 'Update';
  readonly path: string;
  moveTo?: string;
  readonly hunks: Hunk[];
}

export interface Patch {
  readonly environment: string | undefined;
  readonly operations: readonly Operation[];
}

const BEGIN = '*** Begin Patch';
const END = '*** End Patch';
const HEADER = /^\*\*\* (Add|Delete|Update) File: (.+)$/s;
const MAX_FILES = 1000;

export function parsePatch(text: string): Patch {
  const lines = unwrapped(text.trim().split(/\r?\n/));
  if (lines[0]?.trim() !== BEGIN) throw invalid(`its first line must be "${BEGIN}"`);
  if (lines.at(-1)?.trim() !== END) throw invalid(`its last line must be "${END}"`);
  const environment = /^\*\*\* Environment ID:(.+)$/.exec(lines[1]?.trim() ?? '')?.[1]?.trim();
  const operations: Operation[] = [];
  for (let index = environment ? 2 : 1, end = endOf(lines); index < end; index++) {
    const fault = take(operations, lines[index] ?? '');
    if (fault) throw invalid(`line ${index + 1} ("${plainLine(lines[index] ?? '', 80)}") ${fault}`);
  }
  const empty = operations.find((one) => one.verb === 'Update' && !one.hunks.at(-1)?.lines.length);
  if (empty) throw invalid(`the update of ${plainLine(empty.path)} ends with no lines`);
  if (operations.length === 0) throw invalid('it changes no file');
  if (operations.length > MAX_FILES) throw invalid(`it is over the limit of ${MAX_FILES} files`);
  return { environment, operations };
}

/** The end marker may be there twice. */
function endOf(lines: readonly string[]): number {
  let before = lines.length - 2;
  while (lines[before]?.trim() === '') before--;
  return lines[before]?.trimEnd() === END ? before : lines.length - 1;
}

const invalid = (fault: string) => new EnvhopError('invalid-input', `Invalid patch: ${fault}. Nothing was changed.`);

/** Models sometimes send the here-document that they would have typed. */
function unwrapped(lines: string[]): string[] {
  const wrapped = /^<<(['"]?)EOF\1$/.test(lines[0] ?? '') && lines.at(-1)?.endsWith('EOF');
  return wrapped ? lines.slice(1, -1) : lines;
}

/** Adds a line to the patch, or returns what is wrong with it. */
function take(operations: Operation[], line: string): string | undefined {
  const current = operations.at(-1);
  // Within an update, a space in front makes a marker a line of context.
  const [, verb, path = ''] = HEADER.exec(current?.verb === 'Update' ? line.trimEnd() : line.trim()) ?? [];
  if (verb === 'Add') operations.push({ verb, path, lines: [] });
  else if (verb === 'Delete') operations.push({ verb, path });
  else if (verb === 'Update') operations.push({ verb, path, hunks: [] });
  else if (current?.verb === 'Update') return takeUpdate(current, line);
  else if (current?.verb === 'Add' && line.startsWith('+')) current.lines.push(line.slice(1));
  else return `should ${current?.verb === 'Add' ? 'start with "+", or ' : ''}be "*** Add|Update|Delete File: PATH"`;
  return undefined;
}

function takeUpdate(update: Update, line: string): string | undefined {
  const { hunks } = update;
  const [hunk, marker, sign] = [hunks.at(-1), line.trimEnd(), line[0] ?? ' '];
  if (marker === '@@' || marker.startsWith('@@ ')) {
    if (hunk?.lines.length === 0) return 'follows an "@@" that has no lines';
    hunks.push({ anchor: marker.slice(3) || undefined, lines: [] });
  } else if (hunk?.atEnd) {
    if (marker) return 'follows "*** End of File", so it should be "@@"';
  } else if (!hunk && update.moveTo === undefined && marker.startsWith('*** Move to: ')) {
    update.moveTo = marker.slice('*** Move to: '.length);
  } else if (marker === '*** End of File') {
    if (hunk?.lines.length === 0) return 'follows an "@@" that has no lines';
    if (hunk) hunk.atEnd = true;
  } else if (sign === ' ' || sign === '-' || sign === '+') {
    if (!hunk) hunks.push({ lines: [] });
    hunks.at(-1)?.lines.push({ sign, text: line.slice(1) });
  } else {
    return 'should start with " ", "+", "-" or "@@"';
  }
  return undefined;
}

/** The path of each operation, and for a move also where it leads. */
export const namedPaths = (operations: readonly Operation[]): string[] =>
  operations.flatMap((one) => [one.path, (one.verb === 'Update' && one.moveTo) || []].flat());
