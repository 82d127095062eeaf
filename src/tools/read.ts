import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import { EnvhopError, hasCode } from '../base/error.ts';
import { inertLines, plainLine } from '../base/text.ts';
import type { Machine } from '../machine/machine.ts';
import { type FileWindow, REACH_MB, readFromLine } from '../machine/text-files.ts';
import { decodeUtf16, isUtf16, legacyEncodingOf, type Utf16, unsupportedEncoding, wideEncodingOf } from './encoding.ts';
import { type Page, pageOf } from './page.ts';
import { type Context, defineTool, MAX_FILE_BYTES, MAX_TEXT, pathIn } from './tool.ts';

/** Long lines are cut, which leaves room on the page for what lies this far behind them. */
const LARGE_WINDOW_BYTES = 1 << 20;
const LISTED_LINES = 10;

const inputSchema = z.object({
  path: z.string().min(1),
  offset: z.int().min(0).optional().describe('First line, from 1'),
  limit: z.int().min(1).optional().describe('Most lines'),
});

export type ReadInput = z.infer<typeof inputSchema>;

export const readFile = defineTool({
  name: 'read_file',
  description: 'Read a text file.',
  effect: 'read',
  input: inputSchema,
  about: ({ path }) => path,
  run: (input, context) => readText(input, context),
});

export async function readText(
  { path: given, offset, limit = Infinity }: ReadInput,
  context: Context,
  { numbered = false } = {},
): Promise<string> {
  const [path, first] = [pathIn(context, given), offset || 1];
  const { window, page, encoding } = await readPage(context.machine, path, first, limit);
  const name = plainLine(path);
  const beyondReach = `read_file reaches only the first ${REACH_MB} MB, and the file goes on. Use a command for the rest.`;
  if (page.lines === 0) {
    if (window.end === 'reach')
      throw new EnvhopError('over-limit', `Line ${first} of ${name} is too far in: ${beyondReach}`);
    return first === 1 ? `${name} is empty.` : `${name} has no line ${first}.`;
  }

  const isLast = window.end === 'reach' ? page.wantsMore : window.end === 'file' && page.used === window.bytes.length;
  const notes = [
    encoding ? `[It is ${encoding}. edit_file keeps that, and write_file writes UTF-8.]` : encodingNote(window, page),
    cutNote(page, first, limit),
    isLast
      ? window.end === 'reach' && `[${beyondReach}]`
      : `[More follows. Continue with offset=${first + page.lines}.]`,
  ].filter(Boolean);
  const text = inertLines(numbered ? withNumbers(page.text, first) : page.text);
  const gap = notes.length > 0 && !text.endsWith('\n') ? '\n' : '';
  return `${name}, lines ${first}-${first + page.lines - 1}\n${text}${gap}${notes.join('\n')}`;
}

const withNumbers = (text: string, first: number): string =>
  text
    .split(/(?<=\n)/)
    .map((line, index) => `${first + index}: ${line}`)
    .join('');

async function readPage(machine: Machine, path: string, first: number, limit: number) {
  const pageIn = (window: FileWindow) => pageOf(window.bytes, window.end === 'file', limit);
  let window = await readFromLine(machine, path, first, MAX_TEXT);
  const encoding = wideEncodingOf(window.start);
  if (encoding && !isUtf16(encoding)) throw unsupportedEncoding(path, encoding);
  if (encoding) window = await readUtf16(machine, path, first, window, encoding);
  if (window.bytes.includes(0)) {
    throw new EnvhopError('wrong-kind', `${plainLine(path)} is a binary file. Use view_image, or a command.`);
  }

  const page = pageIn(window);
  const hasRoom = page.wantsMore && (page.cut.length > 0 || page.used < MAX_TEXT * 0.9);
  if (!hasRoom || window.end !== 'window') return { window, page, encoding };
  const large = await readFromLine(machine, path, first, LARGE_WINDOW_BYTES);
  return { window: large, page: pageIn(large), encoding };
}

/** The target cannot count its lines, so the whole file comes here, and becomes UTF-8. */
async function readUtf16(machine: Machine, path: string, first: number, window: FileWindow, encoding: Utf16) {
  const isHere = first === 1 && window.end === 'file';
  const file = isHere
    ? window.bytes
    : await machine.readFile(path, MAX_FILE_BYTES).catch((error: unknown) => {
        throw hasCode(error, 'over-limit') ? unsupportedEncoding(path, encoding) : error;
      });
  const bytes = Buffer.from(decodeUtf16(file, encoding).replace(/^\ufeff/, ''));
  let at = 0;
  for (let line = 1; line < first && at < bytes.length; line++) at = bytes.indexOf('\n', at) + 1 || bytes.length;
  return { ...window, bytes: bytes.subarray(at), end: 'file' } satisfies FileWindow;
}

function encodingNote({ bytes }: FileWindow, page: Page): string | undefined {
  const shown = bytes.subarray(0, page.used);
  if (!page.text.includes('\ufffd') || isUtf8(shown)) return undefined;
  const guess = legacyEncodingOf(shown);
  return `[It is not UTF-8${guess ? `, but ${guess}` : ''}. Bytes shown as \ufffd stay as they are in an edit.]`;
}

function cutNote({ cut }: Page, first: number, limit: number): string | undefined {
  if (cut.length === 0) return undefined;
  const numbers = cut.slice(0, LISTED_LINES).map((index) => first + index);
  const list = `${numbers.join(', ')}${cut.length > LISTED_LINES ? ' and more' : ''}`;
  const advice = limit === 1 ? 'Use a command for the rest of it.' : 'With limit=1, more of a line is shown.';
  return `[${cut.length > 1 ? `Lines ${list} are` : `Line ${list} is`} cut short. ${advice}]`;
}
