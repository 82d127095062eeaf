// Runs a search in a target, with ripgrep or with grep.

import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { dropError } from '../base/trace.ts';
import { isKind, wrongKind } from './files.ts';
import type { Machine } from './machine.ts';
import { cannot } from './sh/files/errors.ts';
import SEARCH from './sh/search/search.sh';
import SEARCH_BATCH from './sh/search/search-batch.sh';

/** A job's output is kept whole up to here. */
export const MAX_SEARCH_BYTES = 8e6;

/** Holds the longest path. */
const CUT_BYTES = 4200;
/** How long a search that was stopped has to print what it had found. */
const FLUSH_MS = 3000;
const STATUS = { badPattern: 2, needsRipgrep: 3, wrongKind: 4, missingProgram: 5 };

/** A POSIX extended regex over bytes: each character of the string stands for one byte. */
export type ByteRegex = string;

/** Chooses among the paths below the root, in which `\x01` stands for a newline. */
export interface PathFilter {
  readonly regex: ByteRegex;
  readonly excludes: boolean;
  /** Names, in the syntax of `.gitignore`, that count even if git ignores them. */
  readonly unignored: readonly string[];
}

/** Ways to keep the output small, each of which may lose something. */
export interface SearchLimits {
  /** Only the first matching line of each file. */
  readonly firstOnly: boolean;
  /** Only the first few kilobytes of each line. */
  readonly cutsLines: boolean;
  /** Of the output, in which a file's name may take one before each of its lines. */
  readonly maxLines: number;
}

export interface SearchRequest extends SearchLimits {
  readonly cwd: string;
  /** Absolute, or `.`, or starting with `./`. Each path that is found starts with it. */
  readonly root: string;
  readonly filter: PathFilter | undefined;
  /** Absent to list files. In place of a form for grep, the error for a target that has no ripgrep. */
  readonly pattern: { readonly ripgrep: string; readonly grep: ByteRegex | EnvhopError } | undefined;
  readonly context: number;
  readonly seconds: number;
  readonly label: string;
}

export interface FoundLine {
  readonly number: number;
  /** Otherwise it is context. */
  readonly isMatch: boolean;
  readonly bytes: Buffer;
  /** The line may go on. */
  readonly isCut: boolean;
}

export interface FoundFile {
  readonly path: string;
  /** Why it was not searched. */
  readonly skipped: 'binary' | 'utf-16' | undefined;
  /** There may be none. */
  readonly lines: readonly FoundLine[];
}

export interface SearchOutput {
  readonly usedGrep: boolean;
  /** The root is a file. */
  readonly isOneFile: boolean;
  /** There are ignore rules, and no program that could apply them. */
  readonly includesIgnored: boolean;
  /** Sorted by path. */
  readonly files: readonly FoundFile[];
  /** The limit that ended the search early. */
  readonly stoppedBy: 'lines' | 'bytes' | 'time' | undefined;
}

export async function searchFiles(
  machine: Machine,
  request: SearchRequest,
  signal: AbortSignal,
): Promise<SearchOutput> {
  const { cwd, label, seconds } = request;
  // As a job, since it may be slow, and since ripgrep may be on PATH only after a login.
  const job = await machine.startJob({ argv: argvFor(request), cwd, label }, signal);
  let isLate = false;
  try {
    await job.wait(seconds * 1000, signal);
    isLate = job.state.exit === undefined;
    if (isLate) {
      await job.interrupt();
      await job.wait(FLUSH_MS, signal);
    }
    const { bytes } = await job.read(0, MAX_SEARCH_BYTES + 100);
    if (!isLate && job.state.exit !== 0) throw failure(request, job.state.exit, bytes.toString('utf8', 0, 2000));
    const found = parseOutput(bytes, request);
    return { ...found, stoppedBy: found.stoppedBy ?? (isLate ? 'time' : undefined) };
  } finally {
    if (isLate || job.state.exit === undefined) await job.end().catch(dropError('ending a search'));
    job.release();
  }
}

function argvFor({ root, filter, pattern, context, firstOnly, cutsLines, maxLines }: SearchRequest): string[] {
  const paths = [filter?.excludes ? 'drop' : 'keep', escaped(filter?.regex ?? '^'), filter?.unignored.join('\n') ?? ''];
  const patterns = [pattern?.ripgrep ?? '', typeof pattern?.grep === 'string' ? escaped(pattern.grep) : ''];
  const options = [...(context > 0 ? ['-C', context] : []), ...(firstOnly ? ['-m', 1] : [])].join(' ');
  const limits = [String(maxLines), cutsLines ? String(CUT_BYTES) : '', String(MAX_SEARCH_BYTES)];
  return scriptArgv(SEARCH, root, ...paths, ...patterns, options, ...limits, SEARCH_BATCH.text);
}

/** An argument is UTF-8, so other bytes go as `printf %b` reads them. */
const escaped = (regex: ByteRegex): string =>
  regex.replace(/[^ -~]|\\/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);

function failure({ root, pattern }: SearchRequest, status: number | undefined, output: string): EnvhopError {
  const said = plainLine(output);
  if (status === STATUS.needsRipgrep && pattern?.grep instanceof EnvhopError) return pattern.grep;
  if (status === STATUS.missingProgram) {
    return new EnvhopError(
      'missing-program',
      `Cannot search: the target has no ${said}. Install it, or use a command.`,
    );
  }
  if (status === STATUS.wrongKind) {
    return isKind(said) ? wrongKind(root, said) : cannot('search', root, 'Permission denied');
  }
  return new EnvhopError(status === STATUS.badPattern ? 'invalid-input' : 'failed', `Cannot search: ${said}`);
}

function parseOutput(output: Buffer, { cutsLines, maxLines }: SearchLimits): SearchOutput {
  const [header = '', ...rows] = output.toString('latin1').split('\n');
  const [matcher, lister] = header.split(' ');
  // A limit may have ended the last row anywhere.
  rows.pop();
  const files: (FoundFile & { lines: FoundLine[] })[] = [];
  let lastName = '';
  for (const row of rows) {
    const [start = '', word, number, mark] = /^(?:(binary|utf-16) |(\d{1,15})([:-]))/.exec(row) ?? [];
    const bytes = Buffer.from(row.slice(start.length), 'latin1');
    if (word || /^[./]/.test(row)) {
      const path = bytes.toString().replaceAll('\x01', '\n');
      const skipped = word === 'binary' || word === 'utf-16' ? word : undefined;
      if (row !== lastName) files.push({ path, skipped, lines: [] });
      lastName = row;
    } else if (number) {
      const isCut = cutsLines && row.length >= CUT_BYTES;
      files.at(-1)?.lines.push({ number: Number(number), isMatch: mark === ':', bytes, isCut });
    }
  }
  const isFull = output.length - header.length > MAX_SEARCH_BYTES;
  return {
    usedGrep: matcher === 'grep',
    isOneFile: lister === 'none',
    includesIgnored: lister === 'find-all',
    files,
    stoppedBy: isFull ? 'bytes' : rows.length >= maxLines ? 'lines' : undefined,
  };
}
