import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import { tailOf } from '../../base/reader.ts';
import { plainLine } from '../../base/text.ts';
import type { SideStream } from '../../link/stream.ts';
import type { Location } from './copy.ts';

const MAX_FIELD = 8192;
const CLEAN_UP_MS = 3000;

/** One of a copy's scripts, running in its target. */
export class End {
  readonly started: Promise<SideStream>;
  readonly #words: Promise<string>;

  constructor(
    private readonly location: Location,
    script: string,
    args: readonly string[],
    private readonly signal?: AbortSignal,
  ) {
    const { machine, cwd = '', path } = location;
    signal?.throwIfAborted();
    this.started = machine.link.stream(script, [cwd, path, ...args]);
    this.#words = this.started.then((stream) => tailOf(stream.stderr)).catch(() => '');
    signal?.addEventListener('abort', this.destroy);
  }

  /** Reads the next thing that the script announces, or throws what it said instead. */
  async field(end = '\0'): Promise<string> {
    const { stdout } = await this.started;
    const field = await stdout.until(end, MAX_FIELD).catch(() => {
      throw new EnvhopError(`${this.location.machine.target.id} sent a malformed reply`);
    });
    if (field) return field.toString();
    await this.succeeded();
    throw new EnvhopError(`${this.location.machine.target.id} ended without a reply`);
  }

  async succeeded(): Promise<void> {
    if ((await (await this.started).status) === 0) return;
    const words = await this.#words;
    // tar's first line is the cause, and its last only says that there was one.
    const cause = /no space|quota/i.test(words) ? 'the disk is full' : plainLine(words.trim().split('\n')[0] ?? '');
    throw new EnvhopError(`in ${this.location.machine.target.id}, ${cause || 'a step failed without a word'}`);
  }

  /** Ends the script's input, and gives it a moment to remove what it has written. */
  async giveUp(): Promise<void> {
    const ended = this.started.then((stream) => {
      stream.stdin.destroy();
      return stream.status;
    });
    await Promise.race([ended.catch(() => {}), sleep(CLEAN_UP_MS, undefined, { ref: false })]);
  }

  readonly destroy = (): void => {
    this.signal?.removeEventListener('abort', this.destroy);
    this.started.then((stream) => stream.destroy()).catch(() => {});
  };
}
