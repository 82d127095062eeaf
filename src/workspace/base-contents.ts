import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isMergeable } from './merge.ts';
import { hashOf } from './version.ts';

interface Stored {
  readonly storedAt: number;
  readonly size: number;
  readonly hash: string;
}

const FLUSH_BYTES = 1 << 20;
const WASTE_BYTES = 16e6;
const CHECK_EVERY_BYTES = 1e6;

/** The text of files as both sides last had them, for merging. They follow each other in one file, which is quick. */
export class BaseContents {
  #waiting: Buffer[] = [];
  #waitingBytes = 0;
  #size: number | undefined;
  /** It has grown enough to be worth a look at every file, which `isWasteful` takes. */
  isCheckDue = false;

  constructor(private readonly file: string) {}

  /** Returns where it is kept, or -1 for what could not be merged anyway. */
  add(content: Buffer): number {
    if (!isMergeable(content)) return -1;
    // Another envhop may have added to the file since the last flush.
    this.#size ??= this.#fileSize();
    const position = this.#size;
    this.#size += content.length;
    this.isCheckDue ||= (position % CHECK_EVERY_BYTES) + content.length >= CHECK_EVERY_BYTES;
    this.#waiting.push(content);
    this.#waitingBytes += content.length;
    if (this.#waitingBytes >= FLUSH_BYTES) this.flush();
    return position;
  }

  flush(): void {
    const bytes = Buffer.concat(this.#waiting);
    [this.#waiting, this.#waitingBytes, this.#size] = [[], 0, undefined];
    if (bytes.length === 0) return;
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    appendFileSync(this.file, bytes, { mode: 0o600 });
  }

  read({ storedAt, size, hash }: Stored): Buffer | undefined {
    if (storedAt < 0) return undefined;
    this.flush();
    const content = Buffer.alloc(size);
    if (existsSync(this.file)) {
      const descriptor = openSync(this.file, 'r');
      readSync(descriptor, content, 0, size, storedAt);
      closeSync(descriptor);
    }
    return hashOf(content) === hash ? content : undefined;
  }

  /** Whether most of it is the text of earlier versions. */
  isWasteful(files: ReadonlyMap<string, Stored>): boolean {
    this.isCheckDue = false;
    const size = this.#fileSize();
    if (size < WASTE_BYTES) return false;
    let used = 0;
    for (const file of files.values()) used += file.storedAt < 0 ? 0 : file.size;
    return size > 2 * used + WASTE_BYTES;
  }

  /** Copies what these files use, and gives them their new positions. */
  copyTo<File extends Stored>(path: string, files: Map<string, File>): BaseContents {
    const copy = new BaseContents(path);
    copy.remove();
    for (const [name, file] of files) {
      const content = this.read(file);
      files.set(name, { ...file, storedAt: content ? copy.add(content) : -1 });
    }
    copy.flush();
    return copy;
  }

  remove(): void {
    rmSync(this.file, { force: true });
  }

  #fileSize(): number {
    return statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
  }
}
