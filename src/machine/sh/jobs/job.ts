import { posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { printfWord } from '../../../base/quote.ts';
import { DRAINED, END_JOBS, FORESTALL, POLL, SIGNAL } from './control.ts';
import { type JobState, parsePoll, parseState, type Slice } from './report.ts';
import { NOTICE_BYTES } from './runner.ts';
import type { Site } from './site.ts';

/** With the deadline of the poll, this notices a dead link within 15 s. */
const HEARTBEAT_MS = 3000;
const DRAIN_MS = 25;
const DRAIN_POLLS = 100;
/** At most this much of an ended command's output can still be on its way to the spool. */
const IN_PIPE_BYTES = 1 << 17;
const FIRST_SIGNAL_CODE = 129;
const KILLED = 137;

/** A job that cannot be followed any further. */
export class JobLostError extends EnvhopError {
  override readonly name = 'JobLostError';
}

/** A command that runs in a target, apart from any link. Its output is read by offset, so none is read twice. */
export class Job {
  state: JobState = { closed: false, lossy: false };
  /** The link broke before it confirmed the start. */
  inDoubt = false;
  /** Nobody will read its output again. */
  released = false;
  /** For a job that only carries a terminal: the folder of the command on it, which may lie further in. */
  berth: { readonly site: Site; readonly folder: string } | undefined;
  /** All of a short output, as its notice brought it. */
  #whole: Buffer | undefined;
  #wasCutOff = false;
  readonly #waiters = new Set<() => void>();

  constructor(
    readonly site: Site,
    readonly folder: string,
  ) {}

  get id(): string {
    return posix.basename(this.folder);
  }

  /** What its exit code and output do not say. */
  get remark(): string | undefined {
    if (this.state.lossy) return '[The disk there was full, so some output is missing.]';
    const reaper = this.site.target.hops.find((hop) => hop.endsJobs)?.endsJobs;
    if (!reaper || !this.#wasCutOff || (this.state.exit ?? 0) < FIRST_SIGNAL_CODE) return undefined;
    return `[${reaper} ended this command when the link broke. Its output so far is complete; the rest of it never ran.]`;
  }

  /** Waits until the command has exited and its output is in the spool, for at most `ms`. Throws if the link breaks. */
  async wait(ms: number, signal?: AbortSignal): Promise<void> {
    const deadline = performance.now() + ms;
    if (this.inDoubt) await this.#poll(0, 0);
    while (this.state.exit === undefined) {
      const left = deadline - performance.now();
      if (left <= 0) return;
      await this.changed(Math.min(left, HEARTBEAT_MS), signal);
      if (this.state.exit === undefined && performance.now() < deadline) await this.#poll(0, 0);
    }
    await this.#drain(signal);
  }

  /** Returns up to `most` bytes that follow each other. */
  async read(from: number, most: number): Promise<Slice> {
    if (this.#whole) return { start: from, bytes: this.#whole.subarray(from, from + most), total: this.#whole.length };
    let slice = await this.#poll(from, most);
    while (slice.bytes.length < most && slice.start + slice.bytes.length < slice.total) {
      const end = slice.start + slice.bytes.length;
      const next = await this.#poll(end, most - slice.bytes.length);
      if (next.start > end || next.bytes.length === 0) break;
      slice = { start: slice.start, bytes: Buffer.concat([slice.bytes, next.bytes]), total: next.total };
    }
    return slice;
  }

  /** Only for a job that was started with `input`. */
  async write(bytes: Buffer): Promise<void> {
    const station = await this.site.station();
    await station.run(`printf ${printfWord(bytes)} 1<>"$1/input"`, [this.folder]);
  }

  /** What Ctrl-C is to a command with no terminal. */
  async interrupt(): Promise<void> {
    const station = await this.site.station();
    await station.run(SIGNAL, [this.folder, station.deaf ? 'TERM' : 'INT']);
  }

  /** Ends the command and all that it started. */
  async end(): Promise<void> {
    for (const { site, folder } of this.berth ? [this.berth, this] : [this]) {
      await (await site.station()).shell.run(END_JOBS, [folder]);
    }
  }

  /** The person may detach it at any time, with `envhop jobs`. */
  async isDetached(): Promise<boolean> {
    return (await (await this.site.station()).run('[ -e "$1/detached" ]', [this.folder])).status === 0;
  }

  /** Takes a notice from the job's runner. The last one brings the start of the output. */
  hear(names: string, output: Buffer | undefined): void {
    this.#update(parseState(names));
    if (output && output.length < NOTICE_BYTES) this.#whole = output;
    this.wake();
  }

  hearOfLostLink(): void {
    this.#wasCutOff ||= this.state.exit === undefined;
    this.wake();
  }

  wake(): void {
    for (const waiter of this.#waiters) waiter();
  }

  /** A process in the background may hold the output open for ever, so its closing cannot be waited for. */
  async #drain(signal: AbortSignal | undefined): Promise<void> {
    let before: number | undefined;
    for (let polls = 0; polls < DRAIN_POLLS && !this.state.closed; polls++) {
      await this.changed(DRAIN_MS, signal);
      if (this.state.closed) return;
      const station = await this.site.station();
      const [drained, { total }] = await Promise.all([station.run(DRAINED, [this.folder]), this.#poll(0, 0)]);
      before ??= total;
      if (drained.status === 0 || total - before > IN_PIPE_BYTES) return;
    }
  }

  async #poll(from: number, most: number): Promise<Slice> {
    const station = await this.site.station();
    if (this.inDoubt && (await station.run(FORESTALL, [this.folder])).status === 0) {
      throw new JobLostError('The link broke before the command started, so it never ran. It is safe to run it again.');
    }
    this.inDoubt = false;
    const { status, stdout } = await station.run(POLL, [this.folder, String(from), String(most)]);
    if (status !== 0) {
      throw new JobLostError(
        `The command's files in ${this.site.target.id} are gone, as after a restart. Its outcome is unknown; check before repeating it.`,
      );
    }
    const { state, slice } = parsePoll(stdout, from, most);
    // A runner outlives all but SIGKILL, which it then shared with its command.
    this.#update(state.running || state.closed ? state : { ...state, closed: true });
    return slice;
  }

  /** Polls and notices travel apart, so either may be the older. */
  #update({ exit, closed, lossy }: JobState): void {
    const was = this.state;
    const known = was.exit ?? exit ?? (closed ? KILLED : undefined);
    this.state = { exit: known, closed: was.closed || closed, lossy: was.lossy || lossy };
  }

  /** Waits for a notice, or the loss of the link, for at most `ms`. */
  changed(ms: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const done = () => {
        clearTimeout(timer);
        this.#waiters.delete(done);
        signal?.removeEventListener('abort', done);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      const timer = setTimeout(done, ms);
      this.#waiters.add(done);
      signal?.addEventListener('abort', done);
    });
  }
}
