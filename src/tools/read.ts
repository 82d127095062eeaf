import { isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { inertLines, plainLine } from '../base/text.ts';
import type { Machine } from '../machine/machine.ts';
import { CLASSIFY, cannotRead, isKind, wrongKind } from '../machine/sh/files/inspect.ts';
import { defineTool, MAX_TEXT, pathIn } from './tool.ts';

/** Counting lines further into a file would hold up the link. */
const REACH_MB = 256;

// Arguments: the file, its first line to print, and the most bytes.
const PAGE = `${CLASSIFY}
echo $kind
[ $kind = file ] || exit 0
exec <"$1"
[ $2 != 1 ] || exec head -c $3
dd bs=1048576 count=${REACH_MB} 2>/dev/null | tail -n +$2 | head -c $3`;

export const readFile = defineTool({
  name: 'read_file',
  description: 'Read a text file.',
  effect: 'read',
  input: z.object({
    path: z.string().min(1),
    offset: z.int().min(0).optional().describe('First line, from 1'),
    limit: z.int().min(1).optional().describe('Most lines'),
  }),
  about: ({ path }) => path,
  async run({ path: given, offset, limit = Infinity }, context) {
    const [path, first] = [pathIn(context, given), offset || 1];
    const bytes = await readFrom(context.machine, path, first);
    const name = plainLine(path);
    if (bytes.length === 0) {
      return first === 1 ? `${name} is empty.` : `${name} has no line ${first} (within its first ${REACH_MB} MB).`;
    }
    if (bytes.includes(0)) throw new EnvhopError(`${name} is a binary file. Use view_image, or a command.`);

    const { page, lines, cut } = pageOf(bytes, limit);
    const notes = [
      !cut && !isUtf8(page) && '[It is not UTF-8. Bytes shown as \ufffd stay as they are in an edit.]',
      cut && `[Line ${first} is cut short. Use a command for the rest of it.]`,
      page.length < bytes.length && `[More follows. Continue with offset=${first + lines}.]`,
    ].filter(Boolean);
    const text = inertLines(cut ? new StringDecoder().write(page) : page.toString());
    const gap = notes.length > 0 && !text.endsWith('\n') ? '\n' : '';
    return `${name}, lines ${first}-${first + lines - 1}\n${text}${gap}${notes.join('\n')}`;
  },
});

/** Returns one byte more than a page holds, if there is more. */
async function readFrom(machine: Machine, path: string, line: number): Promise<Buffer> {
  const { status, stdout, stderr } = await machine.link.run(PAGE, [path, String(line), String(MAX_TEXT + 1)]);
  const end = stdout.indexOf('\n');
  const kind = stdout.toString('utf8', 0, end);
  if (status !== 0 || !isKind(kind)) throw cannotRead(path, stderr);
  if (kind !== 'file') throw wrongKind(path, kind);
  return stdout.subarray(end + 1, end + 2 + MAX_TEXT);
}

function pageOf(bytes: Buffer, limit: number): { page: Buffer; lines: number; cut: boolean } {
  let end = 0;
  let lines = 0;
  while (lines < limit && end < bytes.length) {
    const next = bytes.indexOf('\n', end) + 1 || bytes.length;
    if (next > MAX_TEXT) break;
    end = next;
    lines++;
  }
  return { page: bytes.subarray(0, end || MAX_TEXT), lines: lines || 1, cut: lines === 0 };
}
