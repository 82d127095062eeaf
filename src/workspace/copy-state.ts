// What is known of one copy, in a file that only grows: each line holds what one step changed, so a sync of one file
// writes one short line, and a line that a crash tears counts as a step that was not taken.
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { EnvhopError } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import { BaseContents } from './base-contents.ts';
import { type Change, isSame, type Version } from './version.ts';

/** A file as both sides last had it. */
export interface BaseFile extends Version {
  /** The local file's, while that is known to be this version. */
  readonly stamp: string;
  /** Where `BaseContents` has its text, or -1. */
  readonly storedAt: number;
}

/** A change that was about to be made. If the file is then found to be `result`, the base becomes `base`. */
export interface Intent {
  readonly side: 'here' | 'there';
  readonly result: Change;
  readonly base: BaseFile | null;
}

export interface CopyFacts {
  /** The count in the copy's marker. A copy with a lower one is an older snapshot of it. */
  count: number;
  /** Whatever changed there before this second is known. */
  since: number;
  scanMs: number;
  /** Large ignored folders, which a scan does not enter. */
  skipped: string[];
  /** Paths that the next scan looks at again, however old they are. */
  doubtful: string[];
  /** Names the file of `BaseContents`. */
  contents: string;
}

export const MARKS = {
  ignoredFile: 'ignored',
  ignoredFolder: 'ignored/',
  /** Its own `.gitignore` ignores all of it, and so never comes home. */
  selfIgnored: 'self-ignored/',
  /** A pipe, a socket or a device. */
  special: 'special',
} as const;

export const isIgnoredFolder = (mark: string | undefined): boolean => mark?.endsWith('/') ?? false;
export const isFolder = (mark: string | undefined): boolean => mark !== undefined && /^\d*$|\/$/.test(mark);

const VERSION = 1;
/** The file is written anew when its lines hold this many more entries than twice what they add up to. */
const SLACK = 2000;

/** A map that knows which of its keys have changed. */
class SavedMap<Value> extends Map<string, Value> {
  readonly changed = new Set<string>();

  override set(key: string, value: Value): this {
    this.changed.add(key);
    return super.set(key, value);
  }

  override delete(key: string): boolean {
    if (this.has(key)) this.changed.add(key);
    return super.delete(key);
  }

  /** A key with no value has been deleted. */
  rows(all: boolean): ([string] | [string, Value])[] {
    const keys = [...(all ? this.keys() : this.changed)];
    this.changed.clear();
    return keys.map((key) => (this.has(key) ? [key, this.get(key) as Value] : [key]));
  }

  load(rows: readonly ([string] | [string, Value])[]): void {
    for (const row of rows) {
      if (row.length === 1) super.delete(row[0]);
      else super.set(row[0], row[1]);
    }
  }
}

const TABLES = ['base', 'there', 'others', 'intents'] as const;

export class CopyState {
  readonly base = new SavedMap<BaseFile>();
  /** Where the copy differs from the base. */
  readonly there = new SavedMap<Change>();
  /** What else is there: the inode of each folder, or one of `MARKS`. Nothing is known inside an ignored folder. */
  readonly others = new SavedMap<string>();
  readonly intents = new SavedMap<Intent>();
  facts: CopyFacts = {
    count: 0,
    since: 0,
    scanMs: 0,
    skipped: [],
    doubtful: [],
    contents: '0',
  };
  contents: BaseContents;
  readonly #file: string;
  #rows = 0;
  #fileStamp = '';

  constructor(
    readonly id: string,
    /** Also holds what else is kept of this copy. */
    readonly folder: string,
  ) {
    this.#file = join(folder, 'state.jsonl');
    if (existsSync(this.#file)) this.#load();
    this.contents = new BaseContents(join(folder, `contents-${this.facts.contents}`));
  }

  /** Whether this object still says what its file does. */
  get isCurrent(): boolean {
    return TABLES.every((table) => this[table].changed.size === 0) && this.#stampOfFile() === this.#fileStamp;
  }

  /** What the copy has at a path. */
  remote(path: string): Version | undefined {
    return this.there.has(path) ? (this.there.get(path) ?? undefined) : this.base.get(path);
  }

  setRemote(path: string, version: Change): void {
    if (isSame(version, this.base.get(path))) this.there.delete(path);
    else this.there.set(path, version && { mode: version.mode, size: version.size, hash: version.hash });
  }

  /** What the copy is known to have stays as it is. */
  setBase(path: string, file: BaseFile | null): void {
    const remote = this.remote(path) ?? null;
    if (file) this.base.set(path, file);
    else this.base.delete(path);
    this.setRemote(path, remote);
  }

  /** Keeps `content` for later merges. */
  baseOf({ mode, size, hash }: Version, content: Buffer | undefined, stamp = ''): BaseFile {
    return { mode, size, hash, stamp, storedAt: content ? this.contents.add(content) : -1 };
  }

  save(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.contents.flush();
    const live = TABLES.reduce((sum, table) => sum + this[table].size, 0);
    this.#rows += TABLES.reduce((sum, table) => sum + this[table].changed.size, 1);
    const { contents } = this;
    if (this.#rows > 1.5 * live + SLACK || (contents.isCheckDue && contents.isWasteful(this.base))) this.#rewrite(live);
    else appendFileSync(this.#file, `\n${this.#line(false)}\n`, { mode: 0o600 });
    this.#fileStamp = this.#stampOfFile();
  }

  #rewrite(rows: number): void {
    const old = this.contents;
    if (this.intents.size === 0 && old.isWasteful(this.base)) {
      this.facts.contents = String(Number(this.facts.contents) + 1);
      this.contents = old.copyTo(join(this.folder, `contents-${this.facts.contents}`), this.base);
    }
    writeFileAtomic.sync(this.#file, `${this.#line(true)}\n`, { mode: 0o600 });
    if (old !== this.contents) old.remove();
    this.#rows = rows;
  }

  #line(all: boolean): string {
    const tables = Object.fromEntries(TABLES.map((table) => [table, this[table].rows(all)]));
    return JSON.stringify({ version: VERSION, facts: this.facts, ...tables });
  }

  /** No schema checks these lines: with 50,000 files that would take longer than the sync. */
  #load(): void {
    this.#fileStamp = this.#stampOfFile();
    for (const text of readFileSync(this.#file, 'utf8').split('\n')) {
      const line = text && parseLine(text);
      if (!line) continue;
      if (line.version !== VERSION || !line.facts || !TABLES.every((table) => Array.isArray(line[table]))) {
        const fault = line.version > VERSION ? 'was written by a newer envhop. Update envhop' : 'is damaged. Remove it';
        throw new EnvhopError('unreadable-state', `${this.#file} ${fault}.`);
      }
      this.facts = line.facts;
      for (const table of TABLES) {
        this[table].load(line[table]);
        this.#rows += line[table].length;
      }
      this.#rows++;
    }
  }

  #stampOfFile(): string {
    const stats = statSync(this.#file, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size}` : '';
  }
}

function parseLine(text: string) {
  try {
    return JSON.parse(text);
  } catch (error) {
    traceDropped("reading a torn line of a workspace's state", error);
    return undefined;
  }
}
