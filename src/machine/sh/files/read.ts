import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { EnvhopError } from '../../../base/error.ts';
import { tailOf } from '../../../base/reader.ts';
import { megabytes, plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { Link } from '../../../link/link.ts';
import { endStream } from '../../../link/stream.ts';
import { type Description, type Entry, isKind, wrongKind } from '../../files.ts';
import DESCRIBE from './describe.sh';
import { badReply, cannot } from './errors.ts';
import INSPECT from './inspect.sh';
import INSPECT_FILES from './inspect-files.sh';
import READ from './read.sh';

/** More than this goes by a side stream, so that it cannot hold up the link. */
const INLINE_BYTES = 1 << 20;
/** What several files may come to in one reply. */
const TOGETHER_BYTES = 8 << 20;
const MAX_KIND = 16;

export async function describe(link: Link, paths: readonly string[]): Promise<Description[]> {
  const rows = (await link.run(DESCRIBE, paths)).stdout.toString().split('\n');
  return paths.map((path, index) => {
    const [, kind = '', form, size] = /^(\w+) (symlink|plain) (\d{1,15})$/.exec(rows[index] ?? '') ?? [];
    if (!isKind(kind)) throw badReply(path);
    return { kind, isLink: form === 'symlink', size: Number(size) };
  });
}

export async function inspect(link: Link, path: string, mostBytes = 0): Promise<Entry> {
  const first = mostBytes && Math.min(mostBytes, INLINE_BYTES) + 1;
  const { status, stdout, stderr } = await link.run(INSPECT, [path, String(first)]);
  if (status !== 0) throw cannot('read', path, stderr);
  const { entry, rest } = takeEntry(path, stdout);
  if (entry.kind !== 'file' || first === 0) return entry;
  return { ...entry, content: rest.length < first ? rest : await readLarge(link, path, mostBytes) };
}

/** Whatever cannot be read with the others is asked for alone, which also says what is wrong with it. */
export async function inspectEach(link: Link, paths: readonly string[], mostBytes: number): Promise<Entry[]> {
  const together = paths.length > 1 && mostBytes > 0 ? await inspectFiles(link, paths, mostBytes) : [];
  return Promise.all(paths.map((path, index) => together[index] ?? inspect(link, path, mostBytes)));
}

async function inspectFiles(link: Link, paths: readonly string[], mostBytes: number): Promise<(Entry | undefined)[]> {
  const most = Math.min(mostBytes, INLINE_BYTES, Math.floor(TOGETHER_BYTES / paths.length));
  const { status, stdout } = await link.run(INSPECT_FILES, [String(most + 1), ...paths]);
  if (status !== 0) return [];
  let rest = stdout;
  const entries = paths.map((path) => {
    const taken = takeEntry(path, rest);
    rest = taken.rest;
    return taken.entry;
  });
  // A file may hold such a heading itself, and there are then too many parts.
  const [, ...parts] = rest.toString('latin1').split('\n==> ');
  if (parts.length !== paths.length) return [];
  return entries.map((entry, index) => {
    const [part, heading] = [Buffer.from(parts[index] ?? '', 'latin1'), Buffer.from(`${entry.path} <==\n`)];
    const content = part.subarray(heading.length);
    return heading.equals(part.subarray(0, heading.length)) && content.length <= most
      ? { ...entry, content }
      : undefined;
  });
}

/** Reads the four fields that inspect.sh prints first. */
function takeEntry(path: string, reply: Buffer): { entry: Entry; rest: Buffer } {
  let end = 0;
  for (let field = 0; field < 4; field++) end = reply.indexOf(0, end) + 1;
  const [kind = '', realPath = '', folder = '', ownPath = ''] = reply.toString('utf8', 0, end).split('\0');
  if (!isKind(kind)) throw badReply(path);
  if (!isUtf8(reply.subarray(0, end))) {
    throw new EnvhopError('unsupported', `Cannot read ${plainLine(path)}: its real name is not UTF-8.`);
  }
  return { entry: { path, kind, realPath, folder, ownPath }, rest: reply.subarray(end) };
}

export async function readFile(link: Link, path: string, mostBytes: number): Promise<Buffer> {
  const { kind, content } = await inspect(link, path, mostBytes);
  if (!content) throw wrongKind(path, kind);
  return content;
}

export async function readRange(link: Link, path: string, offset: number, length: number): Promise<Buffer> {
  // The BSDs' head refuses a count of 0.
  const asked = Math.max(length, 1);
  if (length > INLINE_BYTES) return buffer(readStream(link, path, offset, length));
  const { status, stdout, stderr } = await link.run(READ, [path, String(offset), String(asked)]);
  if (status !== 0) throw cannot('read', path, stderr);
  const start = stdout.indexOf('\n') + 1;
  expectFile(path, stdout.toString('utf8', 0, start - 1));
  return stdout.subarray(start, start + length);
}

export async function* readStream(link: Link, path: string, offset = 0, length?: number): AsyncGenerator<Buffer> {
  const stream = await link.stream(READ, [path, String(offset), String(length ?? '')]);
  const complaint = tailOf(stream.stderr).catch(dropError("reading a stream's stderr"));
  let isReading = false;
  try {
    const kind = await stream.stdout.until('\n', MAX_KIND).catch(() => Buffer.alloc(0));
    if (kind) expectFile(path, kind.toString());
    let left = length ?? Infinity;
    isReading = true;
    for await (const piece of stream.stdout.rest()) {
      left -= piece.length;
      if (left < 0) throw badReply(path);
      yield piece;
    }
    isReading = false;
    if ((await stream.status) !== 0) throw cannot('read', path, (await complaint) ?? '');
  } finally {
    // In a container no pipe breaks, so it would read on to the end.
    if (isReading) endStream(stream);
    else stream.destroy();
  }
}

function expectFile(path: string, kind: string): void {
  if (!isKind(kind)) throw badReply(path);
  if (kind !== 'file') throw wrongKind(path, kind);
}

async function readLarge(link: Link, path: string, mostBytes: number): Promise<Buffer> {
  const [listed] = await describe(link, [path]);
  const content = (listed?.size ?? 0) <= mostBytes && (await buffer(readStream(link, path, 0, mostBytes + 1)));
  if (content && content.length <= mostBytes) return content;
  const limit = megabytes(mostBytes);
  throw new EnvhopError('over-limit', `${plainLine(path)} is over the limit of ${limit}. Use a command for it.`);
}
