import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { type Change, type Entry, wrongKind } from '../../machine/files.ts';
import { isUtf16, unsupportedEncoding, wideEncodingOf } from '../encoding.ts';
import { MAX_FILE_BYTES, pathIn, type Workplace } from '../tool.ts';
import type { Operation } from './parse.ts';
import { applyHunks } from './update.ts';

/** A file as the operations so far would leave it. */
interface Draft {
  entry: Entry;
  exists: boolean;
  content: Buffer | undefined;
  changed?: boolean;
  /** The file whose mode and owner it gets, after a move. */
  model?: string;
}

/** Works a patch through in memory, after one round trip for all of its files. */
export async function planPatch(workplace: Workplace, operations: readonly Operation[]): Promise<Change[]> {
  const drafts = new Drafts(await inspectAll(workplace, operations));
  for (const operation of operations) {
    const { path } = operation;
    if (operation.verb === 'Add') drafts.write(path, operation.lines.map((line) => `${line}\n`).join(''));
    else if (operation.verb === 'Delete') drafts.remove(path);
    else drafts.move(path, operation.moveTo ?? path, applyHunks(drafts.read(path), operation.hunks, path));
  }
  return drafts.changes();
}

async function inspectAll(workplace: Workplace, operations: readonly Operation[]): Promise<Map<string, Entry>> {
  const updates = operations.filter((operation) => operation.verb === 'Update');
  const read = new Set(updates.map(({ path }) => path));
  const paths = new Set([...operations.map(({ path }) => path), ...updates.flatMap(({ moveTo }) => moveTo ?? [])]);
  const look = async (some: readonly string[], mostBytes: number) => {
    const absolute = some.map((path) => pathIn(workplace, path));
    const entries = await workplace.machine.inspectEach(absolute, mostBytes);
    return entries.map((entry, index) => [some[index] ?? '', entry] as const);
  };
  const unread = [...paths].filter((path) => !read.has(path));
  return new Map((await Promise.all([look([...read], MAX_FILE_BYTES), look(unread, 0)])).flat());
}

class Drafts {
  /** By real path, since several names may lead to one file. */
  readonly #drafts = new Map<string, Draft>();
  /** Symbolic links that are removed, by their own paths. */
  readonly #unlinked = new Map<string, Entry>();

  constructor(private readonly entries: ReadonlyMap<string, Entry>) {
    const readLast = [...entries.values()].sort((a, b) => Number(Boolean(a.content)) - Number(Boolean(b.content)));
    for (const entry of readLast) {
      this.#drafts.set(entry.realPath, { entry, exists: entry.kind !== 'missing', content: entry.content });
    }
  }

  read(path: string): string {
    const { entry, exists, content } = this.#of(path);
    if (!content) throw wrongKind(entry.path, exists ? entry.kind : 'missing');
    const wide = wideEncodingOf(content);
    if (isUtf16(wide)) {
      throw new EnvhopError(
        'unsupported',
        `${plainLine(path)} is encoded as ${wide}. Use edit_file. Nothing was changed.`,
      );
    }
    if (wide) throw unsupportedEncoding(path, wide, 'Nothing was changed.');
    if (!isUtf8(content))
      throw new EnvhopError('unsupported', `${plainLine(path)} is not UTF-8. Use edit_file. Nothing was changed.`);
    return content.toString();
  }

  write(path: string, text: string): void {
    Object.assign(this.#of(path), { exists: true, content: Buffer.from(text), changed: true });
  }

  remove(path: string): void {
    const [entry, draft] = [this.#entry(path), this.#of(path)];
    if (!draft.exists) throw wrongKind(entry.path, 'missing');
    if (draft.entry.kind !== 'file' && !draft.changed) throw wrongKind(entry.path, draft.entry.kind);
    if (entry.ownPath === draft.entry.realPath) {
      Object.assign(draft, { exists: false, content: undefined, changed: true, model: undefined });
      return;
    }
    const { ownPath } = entry;
    const vacant = {
      path: entry.path,
      kind: 'missing',
      realPath: ownPath,
      ownPath,
      folder: posix.dirname(ownPath),
    } as const;
    this.#unlinked.set(ownPath, entry);
    this.#drafts.set(ownPath, { entry: vacant, exists: false, content: undefined });
  }

  move(from: string, to: string, text: string): void {
    const [source, destination] = [this.#of(from), this.#of(to)];
    this.write(to, text);
    if (source === destination) return;
    destination.model = source.model ?? (source.entry.kind === 'file' ? source.entry.realPath : undefined);
    this.remove(from);
  }

  changes(): Change[] {
    const files = [...this.#drafts.values()].flatMap(({ entry, content, changed, model }): Change[] => {
      if (!changed || (!content && entry.kind === 'missing')) return [];
      return [{ entry: { ...entry, ownPath: entry.realPath }, content, model }];
    });
    return [...[...this.#unlinked.values()].map((entry) => ({ entry })), ...files];
  }

  #entry(path: string): Entry {
    const entry = this.entries.get(path);
    if (!entry) throw new Error(`${path} was not inspected.`);
    return entry;
  }

  #of(path: string): Draft {
    const { ownPath, realPath } = this.#entry(path);
    const draft = this.#drafts.get(this.#unlinked.has(ownPath) ? ownPath : realPath);
    if (!draft) throw new Error(`${path} has no draft.`);
    return draft;
  }
}
