import { EnvhopError } from '../../../base/error.ts';
import { tailOf } from '../../../base/reader.ts';
import { Bytes } from '../../tar/entries.ts';
import { shownPath } from '../changes/reports.ts';
import { folderContent, passBytes, type Tally } from './content.ts';
import type { End } from './end.ts';

export interface Source {
  /** Tells the destination what is coming. */
  readonly announcement: string;
  content(keepsHoles: boolean): AsyncIterable<Buffer> | Iterable<Buffer>;
  /** Of a file. */
  readonly size?: number;
  readonly isSparse?: boolean;
  /** A folder's real path, with a final slash. */
  readonly folder?: string;
  /** The folder has a `.git`. */
  readonly isRepository?: boolean;
}

/** Files in /proc and /sys claim a size of at most a page, whatever they hold. */
const PAGE_BYTES = 1 << 16;
const MAX_UNSIZED = 16 << 20;
const DISK_BLOCK = 512;

// What GNU's tar, bsdtar and BusyBox's say of an entry that they got past, each with the entry's name.
const SOCKET = /^(?:\w*tar)?: (.*): (?:socket ignored|\w+ format cannot archive sockets)$/;
const CHANGED = /^\w*tar: (.*): (?:file changed as we read it|.*entry truncated)$/i;
const REMOVED = /^\w*tar: (\.\/.*?): (?:File removed before we read it|(?:Cannot \w+: )?No such file or directory)$/;
const REMOVED_IN_BUSYBOX = /^tar: can't \w+ '(\.\/.*)': No such file or directory$/;
const LAST_WORDS = /^\w*tar: error exit delayed from previous errors/i;

export async function openSource(sender: End, tally: Tally): Promise<Source> {
  const report = await sender.report();
  if (!report) await sender.succeeded();
  const { stdout } = await sender.started;
  const chunks = thenStatus(stdout.rest(), sender);
  if (report?.word === 'file') return openFile(report.text, chunks, sender, tally);
  if ((report?.word !== 'folder' && report?.word !== 'repository') || !report.text.startsWith('/'))
    throw sender.malformed();
  const sourceDone = async () => {
    await tailOf(stdout.rest());
    await sender.succeeded();
  };
  return {
    announcement: 'folder',
    content: (keepsHoles) => folderContent(new Bytes(chunks), tally, keepsHoles, sourceDone),
    folder: report.text.replace(/\/?$/, '/'),
    isRepository: report.word === 'repository',
  };
}

async function openFile(about: string, chunks: AsyncIterable<Buffer>, sender: End, tally: Tally): Promise<Source> {
  const [, claimed, mode, blocks] = /^(\d{1,15}) ([0-7]{1,4}) (\d{1,15})$/.exec(about) ?? [];
  if (mode === undefined) throw sender.malformed();
  const announce = (length: number) => `file ${length} ${(Number.parseInt(mode, 8) & 0o777).toString(8)}`;
  const size = Number(claimed);
  if (size > PAGE_BYTES) {
    const isSparse = Number(blocks) * DISK_BLOCK + PAGE_BYTES < size;
    const announcement = announce(size) + (isSparse ? ' sparse' : '');
    async function* content() {
      yield* passBytes(new Bytes(chunks), size, tally);
      tally.files = 1;
    }
    return { announcement, content, size, isSparse };
  }
  const whole = await readWhole(chunks);
  Object.assign(tally, { bytes: whole.length, files: 1 });
  return { announcement: announce(whole.length), content: () => [whole], size: whole.length };
}

export function takeRemark(line: string, tally: Tally): boolean {
  const nameIn = (words: RegExp) => words.exec(line)?.slice(1).map(shownPath)[0];
  const [socket, changed] = [nameIn(SOCKET), nameIn(CHANGED)];
  const removed = nameIn(REMOVED) ?? nameIn(REMOVED_IN_BUSYBOX);
  if (socket) tally.skip(socket);
  if (changed) tally.note(`${changed} changed while it was read, so its copy may lack the change.`);
  if (removed) tally.note(`${removed} was removed before it could be read.`);
  return Boolean(socket ?? changed ?? removed) || LAST_WORDS.test(line);
}

/** A source that ends early has said why. */
async function* thenStatus(chunks: AsyncIterable<Buffer>, sender: End): AsyncGenerator<Buffer> {
  yield* chunks;
  await sender.succeeded();
}

async function readWhole(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const pieces = [];
  let size = 0;
  for await (const chunk of chunks) {
    pieces.push(chunk);
    size += chunk.length;
    if (size > MAX_UNSIZED) throw new EnvhopError('bad-reply', 'the source is far larger than the size that it claims');
  }
  return Buffer.concat(pieces);
}
