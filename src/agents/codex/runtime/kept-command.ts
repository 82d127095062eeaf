import type { FollowOptions, Job, JobLocation, JobState, Slice } from '../../../machine/jobs.ts';
import type { Machine } from '../../../machine/machine.ts';
import { Mask } from '../../../machine/masking.ts';
import type { Followed } from '../../../threads/jobs/known-job.ts';
import { eventsOfCommands } from './printed.ts';
import { UNKNOWN_EXIT } from './runtime.ts';

/** Of the server's messages, and then of the command's output. */
const KEPT_BYTES = 4 << 20;

/** One command of an exec-server that no Codex is connected to any more, as that server's stored messages show it. */
export class KeptCommand implements Followed {
  readonly target;
  readonly folder;
  readonly part;
  readonly inner = undefined;
  readonly outputFile = '';
  readonly #server: Job;
  readonly #mask: Mask;
  readonly #decode = eventsOfCommands();
  #exit: number | undefined;
  #isServerRead = false;
  /** How much of the server's messages has been read. */
  #offset: number | undefined;
  #output = Buffer.alloc(0);
  #total = 0;
  #reading: Promise<void> | undefined;

  constructor(machine: Machine, location: JobLocation, masked: readonly string[] = []) {
    ({ target: this.target, folder: this.folder, part: this.part } = location);
    this.#server = machine.jobAt({ ...location, isServer: true });
    this.#mask = new Mask(masked);
  }

  get state(): JobState {
    const exit = this.#exit ?? (this.#isServerRead ? UNKNOWN_EXIT : undefined);
    return { exit, closed: exit !== undefined };
  }

  get remark(): string | undefined {
    return this.#exit === undefined && this.#isServerRead
      ? "[Its own exit code is lost: Codex's runtime was ended.]"
      : undefined;
  }

  async read(from: number, most: number): Promise<Slice> {
    this.#reading ??= this.#catchUp().finally(() => {
      this.#reading = undefined;
    });
    await this.#reading;
    return this.#mask.read(async (...range) => this.#slice(...range), from, most, this.state.closed);
  }

  /** Only the server's messages tell of its end, so this keeps reading them. */
  async follow(options: FollowOptions): Promise<number | undefined> {
    const ended = new AbortController();
    const read = async () => {
      await this.read(0, 0);
      if (this.state.closed) ended.abort();
      return options.read();
    };
    const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
    await this.#server.follow({ ...options, read, signal, live: true }).catch((error: unknown) => {
      if (error !== ended.signal.reason) throw error;
    });
    return this.state.exit;
  }

  end(): Promise<void> {
    return this.#server.end();
  }

  release(): void {
    // Its files are the server's.
  }

  #slice(from: number, most: number): Slice {
    const first = this.#total - this.#output.length;
    const start = Math.max(from, first);
    return { start, bytes: this.#output.subarray(start - first, start - first + most), total: this.#total };
  }

  async #catchUp(): Promise<void> {
    const { total } = await this.#server.read(0, 0);
    const hasEnded = this.#server.state.exit !== undefined;
    const from = Math.max(this.#offset ?? 0, total - KEPT_BYTES);
    // Once it has ended, what it wrote last may be past the size just seen.
    if (total > from || hasEnded) {
      const { start, bytes } = await this.#server.read(from, 2 * KEPT_BYTES);
      this.#offset = start + bytes.length;
      const own = this.#decode(bytes).filter(({ processId }) => processId === this.part);
      const printed = Buffer.concat(own.map((event) => event.printed));
      this.#output = Buffer.concat([this.#output, printed]).subarray(-KEPT_BYTES);
      this.#total += printed.length;
      this.#exit ??= own.find(({ exit }) => exit !== undefined)?.exit;
    }
    this.#isServerRead = hasEnded;
  }
}
