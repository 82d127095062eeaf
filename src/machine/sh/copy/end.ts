import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError, type ErrorCode } from '../../../base/error.ts';
import type { Script } from '../../../base/script.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import { visibleLine } from '../../../base/visible.ts';
import type { Machine } from '../../machine.ts';
import type { Process } from '../../programs.ts';
import { parseReport, type Report } from '../changes/reports.ts';
import { codeOf } from '../files/errors.ts';

export interface Location {
  readonly machine: Machine;
  /** Absolute, or from `~`, or from `cwd`. */
  readonly path: string;
  /** By default, where the target's last hop lands. */
  readonly cwd?: string;
}

const MAX_FIELD = 8192;
const CLEAN_UP_MS = 3000;
const CODES: readonly ErrorCode[] = ['not-found', 'no-permission', 'wrong-kind', 'no-space', 'missing-program'];

/** One of a copy's scripts, running in its target. */
export class End {
  readonly started: Promise<Process>;
  readonly #id: string;
  readonly #complaint: Promise<string | undefined>;
  #hasRemarks = false;

  constructor(
    { machine, cwd = '', path }: Location,
    script: Script,
    args: readonly string[] = [],
    /** Returns true for a line of stderr that is no complaint. */
    private readonly onRemark?: (line: string) => boolean,
  ) {
    this.#id = machine.target.id;
    this.started = machine.spawn({ script, args: [cwd, path, ...args] });
    this.#complaint = this.started
      .then(({ stderr }) => this.#readComplaint(stderr))
      .catch(dropError("reading a copy's stderr"));
  }

  /** Reads up to `end`, or returns `undefined` once the script has no more to say. */
  async field(end: string): Promise<Buffer | undefined> {
    return (await this.started).stdout.until(end, MAX_FIELD).catch((cause: unknown) => {
      throw this.malformed(cause);
    });
  }

  /** The same for a report. One of an error is thrown. */
  async report(): Promise<Report | undefined> {
    const field = await this.field('\0');
    const report = field && parseReport(field);
    if (report?.word !== 'error') return report;
    const { word, text } = parseReport(report.text);
    const code = CODES.find((known) => known === word) ?? codeOf(text);
    throw new EnvhopError(code, `in ${this.#id}, ${visibleLine(text, 400)}`);
  }

  malformed(cause?: unknown): EnvhopError {
    return new EnvhopError('bad-reply', `${this.#id} sent a malformed reply`, { cause });
  }

  /** Waits for the script to end, and throws its complaint if it failed. */
  async succeeded(): Promise<void> {
    const status = await (await this.started).status;
    if (status === 0 && !this.onRemark) return;
    const complaint = await this.#complaint;
    // tar exits with 1 after a mere remark.
    if (status === 0 || (status === 1 && this.#hasRemarks && complaint === undefined)) return;
    const code = codeOf(complaint ?? '');
    const cause = code === 'no-space' ? 'the disk is full' : plainLine(complaint ?? '');
    throw new EnvhopError(code, `in ${this.#id}, ${cause || 'a step failed without a word'}`);
  }

  /** Ends the script's input, and gives it a moment to remove what it has written. */
  async giveUp(): Promise<void> {
    const ended = this.started.then(({ stdin, status }) => {
      stdin.destroy();
      return status;
    });
    await Promise.race([ended.catch(dropError('stopping a copy')), sleep(CLEAN_UP_MS, undefined, { ref: false })]);
  }

  destroy(): void {
    this.started.then((child) => child.destroy()).catch(dropError('closing a copy'));
  }

  /** The first line is the cause. tar's last one only says that there was one. */
  async #readComplaint(stderr: AsyncIterable<Buffer>): Promise<string | undefined> {
    let complaint: string | undefined;
    const take = (latin1: string) => {
      const line = Buffer.from(latin1, 'latin1').toString().trim();
      if (this.onRemark?.(line)) this.#hasRemarks = true;
      else if (line) complaint ??= line;
    };
    let rest = '';
    for await (const chunk of stderr) {
      // bsdtar ends no line after a socket.
      const lines = (rest + chunk.toString('latin1')).split(/\n|(?<=cannot archive sockets)/);
      rest = lines.pop()?.slice(0, MAX_FIELD) ?? '';
      lines.forEach(take);
    }
    take(rest);
    return complaint;
  }
}
