// Learns where a command's `cd` has led, with no round trip of its own: the command prints that after its output.
import { randomUUID } from 'node:crypto';
import { quote } from '../base/quote.ts';

/** Twice the longest path. */
const MAX_REPORT = 8192;

export class LastFolder {
  /** There once the command has succeeded in another folder than it started in. */
  folder: string | undefined;
  readonly #mark = `\x1e${randomUUID()}`;
  #held = '';

  /** Returns shell text that does the same, and has the same exit code. */
  wrap(command: string, cwd: string): string {
    // The redirections give stdout back afterwards, even if the command has replaced it with `exec`.
    const run = `eval ${quote(` ${command}`)} 3>&1 1>&3 3>&-`;
    const report = `printf '\\036%s%s\\036' ${this.#mark.slice(1)} "$PWD"`;
    return `${run}\n{ set -- "$?"; [ "$1" != 0 ] || [ . -ef ${quote(cwd)} ] || ${report}; exit "$1"; } 2>/dev/null`;
  }

  /** Takes the next piece of output, and returns what of it is the command's own. */
  take(piece: string): string {
    const text = this.#held + piece;
    const start = text.indexOf(this.#mark);
    const end = start < 0 ? -1 : text.indexOf('\x1e', start + 1);
    if (end >= 0) {
      const folder = text.slice(start + this.#mark.length, end);
      if (/^\/[^\0]*$/.test(folder)) this.folder = folder;
      this.#held = '';
      return text.slice(0, start) + text.slice(end + 1);
    }
    const last = text.lastIndexOf('\x1e');
    const mayBeReport = start >= 0 ? text.length - start < MAX_REPORT : this.#mark.startsWith(text.slice(last));
    this.#held = last >= 0 && mayBeReport ? text.slice(last) : '';
    return text.slice(0, text.length - this.#held.length);
  }

  /** What was held back, and was no report after all. */
  get rest(): string {
    return this.#held;
  }
}
