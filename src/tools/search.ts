import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { runInNewContext } from 'node:vm';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { count, megabytes } from '../base/text.ts';
import { traceDropped } from '../base/trace.ts';
import {
  MAX_SEARCH_BYTES,
  type SearchLimits,
  type SearchOutput,
  type SearchRequest,
  searchFiles,
} from '../machine/search.ts';
import { forGrep } from './search/for-grep.ts';
import { isAnchored, parseGlob } from './search/glob.ts';
import { localRegex } from './search/local-regex.ts';
import { needsRipgrep, parseRegex } from './search/parse-regex.ts';
import { nameOf, PAGE_SIZE, pageOf, type Results, type View } from './search/results.ts';
import { type Context, defineTool, pathIn } from './tool.ts';

const SEARCH_SECONDS = 30;
const MAX_CONTEXT = 20;
/** JavaScript's regexes can take exponential time, and nothing else runs meanwhile. */
const MATCHING_MS = 3000;
const LISTED_FILES = 5;

const inputSchema = z.object({
  pattern: z.string().optional().describe('Regex; omit to list files'),
  path: z.string().optional(),
  glob: z.string().optional().describe('Such as *.py'),
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).optional().describe('Lines'),
  files_only: z.boolean().optional(),
  offset: z.int().min(0).optional(),
});

type Input = z.infer<typeof inputSchema>;

export const search = defineTool({
  name: 'search',
  description: 'Search the files under a path. Returns file:line:text.',
  effect: 'read',
  input: inputSchema,
  about: ({ path }) => path ?? '.',
  run: (input, context) => runSearch(input, context, SEARCH_SECONDS),
});

export async function runSearch(input: Input, context: Context, seconds: number): Promise<string> {
  const found = await findMatches(input, context, seconds);
  const heading = count(found.count, input.pattern && !input.files_only ? 'matching line' : 'file');
  return [heading, ...found.lines, ...found.notes.map((note) => `[${note}]`)].join('\n');
}

/** One page of results, and what the caller should know about it. */
export async function findMatches(input: Input, context: Context, seconds = SEARCH_SECONDS) {
  const { cwd } = context;
  const show = input.pattern ? (input.files_only ? 'files' : 'lines') : 'paths';
  const view: View = {
    show,
    offset: input.offset ?? 0,
    context: show === 'lines' ? Math.min(input.context ?? 0, MAX_CONTEXT) : 0,
  };
  const { pattern, regex } = input.pattern ? compile(`${input.ignore_case ? '(?i)' : ''}${input.pattern}`) : {};
  const root = rootOf(input.path || '.', context);
  const filter = input.glob ? parseGlob(input.glob, root, cwd) : undefined;
  const label = `search ${input.pattern ?? input.glob ?? ''}`;
  const request = { cwd, root, filter, pattern, context: view.context, seconds, label };
  const { output, results } = await findPage(context, request, view, regex);

  const notes = [...skippedNotes(output), endNote(output, results, view, seconds) ?? globNote(input, output, results)];
  return { ...results, notes: notes.flatMap((note) => note || []) };
}

/** Asks the target for little, which nearly always does, and again for more if that may have lost something. */
async function findPage(
  { machine, signal, cwd, unreadableFiles }: Context,
  request: Omit<SearchRequest, keyof SearchLimits>,
  view: View,
  regex: RegExp | undefined,
): Promise<{ output: SearchOutput; results: Results }> {
  const deadline = performance.now() + request.seconds * 1000;
  // Each line that is found may come with its file's name, and each group of them with a separator.
  const linesPerMatch = view.context > 0 ? 4 * view.context + 3 : 2;
  const maxLines = Math.min((view.offset + PAGE_SIZE + 1) * linesPerMatch, MAX_SEARCH_BYTES);
  let limits: SearchLimits = { firstOnly: view.show === 'files', cutsLines: true, maxLines };
  const isUnreadable = unreadableFiles?.();
  let earlier: { output: SearchOutput; results: Results } | undefined;
  for (;;) {
    const seconds = Math.max(1, (deadline - performance.now()) / 1000);
    const found = await searchFiles(machine, { ...request, ...limits, seconds }, signal);
    const output = { ...found, files: found.files.filter(({ path }) => !isUnreadable?.(posix.resolve(cwd, path))) };
    const results = resultsOf(output, view, regex);
    // ripgrep had found them all, and only where to cut their lines was not known.
    if (earlier && !output.usedGrep && results.count < earlier.results.count && output.stoppedBy) return earlier;
    const wider = {
      firstOnly: limits.firstOnly && !results.hadFalseMatch,
      cutsLines: limits.cutsLines && !results.needsWholeLines,
      maxLines: output.stoppedBy === 'lines' && !results.hasMore ? MAX_SEARCH_BYTES : limits.maxLines,
    };
    if (output.stoppedBy === 'time' || isDeepStrictEqual(wider, limits)) return { output, results };
    earlier = wider.maxLines === limits.maxLines ? { output, results } : undefined;
    limits = wider;
  }
}

/** Results name files as the caller named the root, so a relative one stays relative. */
function rootOf(path: string, context: Context): string {
  const absolute = pathIn(context, path);
  const root = /^(\/|~(\/|$))/.test(path) ? absolute : `./${path}`;
  return root.replace(/\/\.?(?=\/|$)/g, '') || '/';
}

/** ripgrep judges a pattern itself, so one that cannot be read here fails only where there is none. */
function compile(ripgrep: string): { pattern?: SearchRequest['pattern']; regex?: RegExp } {
  try {
    const node = parseRegex(ripgrep);
    return { pattern: { ripgrep, grep: forGrep(node) }, regex: localRegex(node) };
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    return { pattern: { ripgrep, grep: error } };
  }
}

function resultsOf(output: SearchOutput, view: View, regex: RegExp | undefined): Results {
  try {
    return runInNewContext('run()', { run: () => pageOf(output, view, regex) }, { timeout: MATCHING_MS });
  } catch (error) {
    // V8 refuses a regex that is too large or too deep for it. The timeout's error is no `Error` of this context.
    if (error instanceof Error && !['RangeError', 'SyntaxError'].includes(error.name)) throw error;
    if (output.usedGrep) throw needsRipgrep('a pattern that backtracks this much');
    traceDropped('finding the match in a long line', error);
    return pageOf(output, view, undefined);
  }
}

function skippedNotes({ files, isOneFile, includesIgnored }: SearchOutput): (string | false)[] {
  const utf16 = files.filter(({ skipped }) => skipped === 'utf-16').map(nameOf);
  const names = `${utf16.slice(0, LISTED_FILES).join(', ')}${utf16.length > LISTED_FILES ? ' and more' : ''}`;
  return [
    isOneFile && files[0]?.skipped === 'binary' && 'It is a binary file, and was not searched.',
    utf16.length > 0 && `Not searched, since UTF-16 needs iconv there: ${names}.`,
    includesIgnored && 'Files that .gitignore names are included, since the target has neither git nor ripgrep.',
  ];
}

function endNote({ stoppedBy }: SearchOutput, { hasMore, count }: Results, { offset }: View, seconds: number) {
  if (stoppedBy === 'time') return `Stopped after ${seconds} s. Narrow the path.`;
  if (hasMore) return `There are more. Continue with offset=${offset + count}, or narrow the pattern, path or glob.`;
  return stoppedBy && `Stopped after ${megabytes(MAX_SEARCH_BYTES)} of lines. Narrow the pattern, path or glob.`;
}

function globNote({ glob = '', path = '.' }: Input, { isOneFile }: SearchOutput, { count }: Results) {
  const mayMislead = count === 0 && !isOneFile && path !== '.' && isAnchored(glob);
  return (
    mayMislead && 'A glob with a slash starts at the working folder, not at path. Put **/ before it for any depth.'
  );
}
