// What a sync does in a target. Paths are relative to the copy, and are held as Latin-1 text, a character for each
// byte, so that any name survives. A hash is the SHA-1 of a file, or of a link's text and a newline.
import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import type { Machine } from './machine.ts';
import APPLY from './sh/sync/apply.sh';
import { exchange, partsOf } from './sh/sync/exchange.ts';
import FETCH from './sh/sync/fetch.sh';
import HASH from './sh/sync/hash.sh';
import { parseHashes, parseListings, parseRecords, plainPath, type ScannedEntry } from './sh/sync/records.ts';
import SCAN from './sh/sync/scan.sh';
import { Bytes, nextEntry } from './tar/entries.ts';
import { BLOCK, damaged, encodeHeader, padding, TYPES } from './tar/format.ts';

export type { ScannedEntry };

/** The folder at the top of a copy that holds its markers. */
const OWN_FOLDER = '.envhop-sync';

const MAX_LISTING_BYTES = 100e6;
const MAX_LINK = 4096;

interface CallOptions {
  readonly isQuick: boolean;
  readonly signal?: AbortSignal;
}

export interface ScanRequest extends CallOptions {
  /** As the person wrote it. If it is empty, the copy is `name` in the usual place. */
  readonly folder: string;
  readonly name: string;
  /** Tells this project's marker from those of others. */
  readonly project: string;
  /** If the copy's marker has this id and at least this count, only what has changed since that second is reported. */
  readonly id: string;
  readonly count: number;
  readonly since: number;
  /** Folders not to enter. */
  readonly skipped: readonly string[];
  /** For a further look during one sync: the paths to report, with all that they hold. */
  readonly only?: readonly string[];
  /** How many levels to report, for a copy that is too large to list whole. */
  readonly depth?: number;
}

export interface Scan {
  /** Real paths, as ordinary text. */
  readonly folder: string;
  readonly home: string;
  readonly exists: boolean;
  readonly marker: { readonly id: string; readonly count: number } | undefined;
  /** The second of this scan, and the one from which it reports; 0 if it reports all. */
  readonly now: number;
  readonly since: number;
  readonly ignoresCase: boolean;
  readonly entries: ReadonlyMap<string, ScannedEntry>;
  /** What each folder among the entries holds, if it could be read. */
  readonly listings: ReadonlyMap<string, ReadonlySet<string>>;
  /** Of some of the entries. */
  readonly hashes: ReadonlyMap<string, string>;
}

export async function scanFolder(machine: Machine, request: ScanRequest): Promise<Scan> {
  const { folder, name, project, id, since, skipped, only } = request;
  const patterns = [OWN_FOLDER, ...skipped].map((path) => `./${path.replace(/[[*?\\]/g, '\\$&')}`);
  const leftOut = [
    '(',
    '-name',
    '.git',
    ...patterns.flatMap((pattern) => ['-o', '-path', pattern]),
    ')',
    '-prune',
    '-o',
  ];
  const limit = request.depth ? ['-maxdepth', String(request.depth)] : [];
  const input = [Buffer.from(`set -- ${quote(...(only?.map(dotted) ?? ['.']), ...limit, ...leftOut)}`, 'latin1')];
  const args = [folder, name, project, id, String(request.count), String(since), ...(only ? ['again'] : [])];
  const reply = await exchange(machine, { ...request, script: SCAN, args, input });
  const parts = await partsOf(
    reply,
    MAX_LISTING_BYTES,
    (all) => all[2] === 'absent' || (all.length > 11 && all.at(-2) === 'end'),
  );
  const [real = '', home = '', state, marker = '', now, from, folds] = parts;
  const [, markedId, count] = /^(\w{1,32}) (\d{1,15})$/.exec(marker) ?? [];
  const exists = state === 'present';
  return {
    folder: checkedFolder(machine, real),
    home: Buffer.from(home, 'latin1').toString(),
    exists,
    marker: markedId ? { id: markedId, count: Number(count) } : undefined,
    now: secondIn(now),
    since: secondIn(from),
    ignoresCase: folds === 'folds',
    listings: parseListings(exists ? parts.slice(7, -4) : []),
    entries: parseRecords((exists && parts.at(-4)) || ''),
    hashes: parseHashes((exists && parts.at(-3)) || ''),
  };
}

/** Leaves out a file that has gone or cannot be read. */
export async function hashFiles(machine: Machine, folder: string, paths: readonly string[], options: CallOptions) {
  const reply = await exchange(machine, { ...options, script: HASH, args: [folder], input: [pathList(paths)] });
  const [lines = ''] = await partsOf(reply, MAX_LISTING_BYTES, (parts) => parts[1] === 'end');
  return parseHashes(lines);
}

export type Fetched = { readonly path: string } & (
  | { readonly kind: 'file'; readonly mode: number; readonly size: number; readonly content: AsyncIterable<Buffer> }
  | { readonly kind: 'link'; readonly link: string }
  | { readonly kind: 'same-as'; readonly other: string }
);

/** Yields the files and links that are still there, each at most once. Read each file's content before the next. */
export async function* fetchFiles(
  machine: Machine,
  folder: string,
  paths: readonly string[],
  options: CallOptions & { readonly maxBytes: number },
): AsyncGenerator<Fetched> {
  const reply = await exchange(machine, { ...options, script: FETCH, args: [folder], input: [pathList(paths)] });
  const wanted = new Set(paths);
  // Each name takes at most this much in headers and padding, and may be in an archive of its own.
  let room = options.maxBytes + (paths.length + 1) * 40 * BLOCK;
  const bytes = new Bytes(
    (async function* () {
      for await (const piece of reply.output) {
        room -= piece.length;
        if (room < 0) throw new EnvhopError('over-limit', `${machine.target.id} sent far more than it had announced.`);
        yield piece;
      }
      throw await reply.failure();
    })(),
  );
  try {
    while (!(await bytes.startsWith('end '))) {
      const header = await nextEntry(bytes);
      if (!header) continue;
      const { type, size, mode, link } = header;
      if (header.sparse || link.length > MAX_LINK || link.includes('\0')) throw damaged();
      const path = plainPath(dotted(header.name.replace(/^\.\//, '')));
      let left = type === TYPES.file ? size : 0;
      const content = (async function* () {
        while (left > 0) {
          const piece = await bytes.some(left);
          left -= piece.length;
          yield piece;
        }
      })();
      if (path && wanted.delete(path)) {
        if (type === TYPES.file) yield { path, kind: 'file', mode: mode & 0o777, size, content };
        if (type === TYPES.symlink && link) yield { path, kind: 'link', link };
        if (type === TYPES.hardLink) yield { path, kind: 'same-as', other: link.replace(/^\.\//, '') };
      }
      for await (const _ of content);
      await bytes.exactly(type === TYPES.file ? padding(size) : 0);
    }
  } finally {
    reply.close();
  }
}

export type Sent = { readonly path: string } & (
  | { readonly kind: 'folder' }
  | { readonly kind: 'link'; readonly link: string }
  | { readonly kind: 'file'; readonly mode: number; readonly size: number; readonly content: Iterable<Buffer> }
);

/** A step is taken only if what is at its path has the `expected` hash, or with none, if nothing is there. */
export type Step =
  | { readonly verb: 'put'; readonly path: string; readonly expected: string | undefined }
  | { readonly verb: 'remove'; readonly path: string; readonly expected: string }
  | { readonly verb: 'remove_if_empty'; readonly path: string };

export interface ApplyRequest extends CallOptions {
  readonly folder: string;
  readonly project: string;
  readonly marker: NonNullable<Scan['marker']>;
  /** The copy has no files yet. */
  readonly isNew: boolean;
  /** What `put` steps move into place. A folder comes before what it holds. */
  readonly entries: Iterable<Sent>;
  /** Called once the entries are on their way. Nothing changes before it has returned. */
  steps(): readonly Step[];
}

export interface Applied {
  readonly notTaken: readonly Step[];
  /** For a new copy: the second by which all had arrived, and its folders. */
  readonly now: number;
  readonly folders: ReadonlyMap<string, ScannedEntry>;
}

export async function applyChanges(machine: Machine, request: ApplyRequest): Promise<Applied> {
  const { folder, project, marker, isNew } = request;
  let steps: readonly Step[] = [];
  function* archive(): Generator<Buffer> {
    yield* entryBlocks('data', { path: '', kind: 'folder' });
    for (const entry of request.entries) yield* entryBlocks(`data/${entry.path}`, entry);
    steps = request.steps();
    const plan = Buffer.from(planOf(steps), 'latin1');
    yield* entryBlocks('plan', { path: '', kind: 'file', mode: 0o600, size: plan.length, content: [plan] });
    yield Buffer.alloc(2 * BLOCK);
  }
  const args = [folder, project, `${marker.id} ${marker.count}`, isNew ? 'new' : ''];
  const reply = await exchange(machine, { ...request, script: APPLY, args, input: joined(archive()) });
  const [now, folders = '', numbers = ''] = await partsOf(reply, MAX_LISTING_BYTES, (parts) => parts[3] === 'end');
  const notTaken = numbers.split('\n').flatMap((number) => (number ? (steps[Number(number)] ?? []) : []));
  return { notTaken, now: secondIn(now?.trim()), folders: parseRecords(folders) };
}

const MAX_MOVED_AT_ONCE = 200;

/** Neighbouring new files of one folder share a line, and so a process. */
function planOf(steps: readonly Step[]): string {
  let [plan, adding, added] = ['', '', 0];
  for (const [index, step] of steps.entries()) {
    const path = dotted(step.path);
    const folder = step.verb === 'put' && !step.expected ? path.slice(0, path.lastIndexOf('/')) : '';
    if (folder !== adding || added === MAX_MOVED_AT_ONCE) added = 0;
    adding = folder;
    if (step.verb === 'remove_if_empty') plan += `\n${step.verb} ${quote(path)}`;
    else if (step.expected) plan += `\n${step.verb} ${index} ${quote(path, step.expected)}`;
    else plan += `${added++ === 0 ? `\nadd ${quote(folder)} ${index}` : ''} ${quote(path.slice(folder.length + 1))}`;
  }
  return `${plan}\n`;
}

const ZEROS = Buffer.alloc(BLOCK);

function* entryBlocks(name: string, entry: Sent): Generator<Buffer> {
  if (entry.kind === 'folder') return yield* encodeHeader({ name, type: TYPES.folder, mode: 0o755, size: 0, link: '' });
  if (entry.kind === 'link')
    return yield* encodeHeader({ name, type: TYPES.symlink, mode: 0o777, size: 0, link: entry.link });
  yield* encodeHeader({ name, type: TYPES.file, mode: entry.mode, size: entry.size, link: '' });
  yield* entry.content;
  yield ZEROS.subarray(0, padding(entry.size));
}

/** Each write costs a system call and a packet. */
function* joined(pieces: Iterable<Buffer>): Generator<Buffer> {
  let [batch, size]: [Buffer[], number] = [[], 0];
  for (const piece of pieces) {
    batch.push(piece);
    size += piece.length;
    if (size < 1 << 18) continue;
    yield Buffer.concat(batch);
    [batch, size] = [[], 0];
  }
  yield Buffer.concat(batch);
}

/** It is shown as the thread's place, where control characters could forge a label. */
function checkedFolder({ target }: Machine, printed: string): string {
  const folder =
    Buffer.from(printed, 'latin1')
      .toString()
      .replace(/(?<=.)\/+$/, '') || '/';
  if (/^\/[^\p{Cc}\p{Cf}\ufffd]{0,4000}$/u.test(folder) && !/\/\.\.?(\/|$)/.test(folder)) return folder;
  throw new EnvhopError('invalid-input', `That folder's path in ${target.id} is not a plain one. Name another folder.`);
}

const dotted = (path: string): string => (path ? `./${path}` : '.');
const pathList = (paths: readonly string[]): Buffer =>
  Buffer.from(paths.map((path) => `./${path}\0`).join(''), 'latin1');
const secondIn = (text = ''): number => (/^\d{1,12}$/.test(text) ? Number(text) : 0);
