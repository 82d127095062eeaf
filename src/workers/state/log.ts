import { appendFileSync, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { hasCode } from '../../base/error.ts';
import { visibleLine, visibleLines } from '../../base/visible.ts';

const TAIL_BYTES = 16 << 10;
const MAX_LINE = 300;
const PAGE_BYTES = 1 << 20;

export const utcNow = (): string => new Date().toISOString().replace(/\.\d+/, '');

/** All that a worker's turns have printed. */
export class Log {
  constructor(readonly path: string) {}

  beginTurn(flag: string): void {
    this.append(`==== ${utcNow()} ${flag}`);
  }

  append(line: string): void {
    this.write(`${line}\n`);
  }

  /** A remark of envhop's own. */
  note(text: string): void {
    this.append(`envhop: ${visibleLines(text)}`);
  }

  write(text: string): void {
    appendFileSync(this.path, text, { mode: 0o600 });
  }

  lastLine(): string {
    const tail = this.read(-TAIL_BYTES).toString();
    const line =
      tail
        .replace(/^==== .*/gm, '')
        .trim()
        .split(/[\r\n]/)
        .at(-1) ?? '';
    return visibleLine(line.replaceAll('\t', ' ').trim(), MAX_LINE);
  }

  /** One page from an offset, which counts from the end if it is negative. */
  read(offset: number): Buffer {
    let file: number;
    try {
      file = openSync(this.path, 'r');
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return Buffer.alloc(0);
      throw error;
    }
    try {
      const page = Buffer.allocUnsafe(PAGE_BYTES);
      const start = offset < 0 ? Math.max(0, fstatSync(file).size + offset) : offset;
      return page.subarray(0, readSync(file, page, 0, PAGE_BYTES, start));
    } finally {
      closeSync(file);
    }
  }
}
