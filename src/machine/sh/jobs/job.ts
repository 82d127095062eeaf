import { posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { printfWord } from '../../../base/quote.ts';
import type { Script } from '../../../base/script.ts';
import type { Target } from '../../../hops/target.ts';
import type { Reply } from '../../../link/shell.ts';
import type { CommandEnvironment, FollowOptions, Job, JobLocation, JobState, Slice } from '../../jobs.ts';
import { Mask } from '../../masking.ts';
import { throughOutages } from '../../outages.ts';
import CANCEL_IF_NOT_STARTED from './control/cancel-if-not-started.sh';
import DETACH from './control/detach.sh';
import DRAINED from './control/drained.sh';
import END from './control/end.sh';
import IS_DETACHED from './control/is-detached.sh';
import POLL from './control/poll.sh';
import RESTORE from './control/restore.sh';
import SIGNAL from './control/signal.sh';
import WRITE from './control/write.sh';
import { type FolderState, parsePoll, parseState } from './report.ts';

/** With the deadline of the poll, this notices a dead link within 15 s. */
const HEARTBEAT_MS = 3000;
const DRAIN_MS = 25;
const DRAIN_POLLS = 100;
/** At most this much of an ended command's output can still be on its way to the spool. */
const IN_PIPE_BYTES = 1 << 17;
/** As spool/relay.sh has it. */
const NOTICE_BYTES = 32_000;
/** Where printf is a program, its argument holds at most 128 KB, and a byte may take four. */
const WRITE_BYTES = 30_000;
/** Ending a large tree of processes takes its time. */
const END_SECONDS = 60;
const FIRST_SIGNAL_CODE = 129;
const KILLED = 137;
const GONE = 3;
const STATE_ONLY = -1;

/** How a job reaches its target, over whichever link is up. */
export interface JobHost {
  readonly target: Target;
  run(script: Script, args: readonly string[], seconds?: number): Promise<Reply>;
  interruptSignal(): Promise<'INT' | 'TERM'>;
  /** A spool that was made again lacks its way to this link. */
  listenAgain(): void;
  /** Nothing reads or writes its folder any more. */
  discard(job: SpooledJob): void;
}

export interface JobDetails extends Omit<CommandEnvironment, 'env'>, Pick<JobLocation, 'part'> {
  readonly label?: string;
  readonly detached?: boolean;
  /** Its output is elsewhere than in its own folder. */
  readonly outputFolder?: string;
  /** It keeps files of its own in its folder, so it is lost when that is deleted. */
  readonly needsFolder?: boolean;
  /** It is not detached, and takes no input, so its folder holds only its command and its output. */
  readonly isPlain?: boolean;
  /** For a job that only carries a terminal: the command on it, which may be further in. */
  readonly inner?: SpooledJob;
}

/** A job as its folder in a spool shows it. */
export class SpooledJob implements Job {
  state: JobState = { closed: false };
  /** The link broke before it confirmed the start. */
  isInDoubt = false;
  /** Its runner's process, once that is known to have started it. */
  pid = '';
  isLeft = false;
  #isReleased = false;
  #isLossy = false;
  #isRestored = false;
  #wasCutOff = false;
  #typedAt = -Infinity;
  /** All of a short output, as its notice brought it. */
  #whole: Buffer | undefined;
  readonly #waiters = new Set<() => void>();

  constructor(
    private readonly host: JobHost,
    readonly folder: string,
    readonly details: JobDetails = {},
  ) {}

  get id(): string {
    return posix.basename(this.folder);
  }

  get target(): Target {
    return this.host.target;
  }

  get inner(): JobLocation | undefined {
    return this.details.inner;
  }

  get outputFile(): string {
    return `${this.folder}/out.0`;
  }

  /** Its folder takes next to no room. */
  get isSmall(): boolean {
    return Boolean(this.details.isPlain && this.#whole);
  }

  get remark(): string | undefined {
    if (this.#isLossy) return '[The disk there was full, so some output is missing.]';
    if (this.#isRestored)
      return "[Something deleted this command's files there, so some output may be missing or late.]";
    const reaper = this.target.hops.find((hop) => hop.endsJobs)?.endsJobs;
    if (!reaper || !this.#wasCutOff || (this.state.exit ?? 0) < FIRST_SIGNAL_CODE) return undefined;
    return `[${reaper} ended this command when the link broke. Its output so far is complete; the rest of it never ran.]`;
  }

  async follow(options: FollowOptions): Promise<number | undefined> {
    const { read, live, untilClosed, ms = Infinity, signal, whenConnected, onOutage } = options;
    const deadline = performance.now() + ms;
    const left = () => deadline - performance.now();
    const isOver = ({ exit, closed }: JobState) => (untilClosed ? closed : exit !== undefined);
    let printedAt = performance.now();
    const step = async () => {
      await whenConnected?.();
      if (live && !isOver(this.state)) await this.changed(Math.min(this.#pauseAfter(printedAt), left()), signal);
      await this.wait(live ? 0 : left(), signal);
      // Taken first: the output is then at least as new as the state.
      const { state } = this;
      if (await read()) printedAt = performance.now();
      return state;
    };
    for (;;) {
      const state = await throughOutages(step, { deadline: () => deadline, signal, onOutage });
      if (isOver(state) || left() <= 0) return state.exit;
    }
  }

  async wait(ms: number, signal?: AbortSignal): Promise<void> {
    const deadline = performance.now() + ms;
    if (this.isInDoubt) await this.#poll(0, STATE_ONLY);
    while (this.state.exit === undefined) {
      const left = deadline - performance.now();
      if (left <= 0) return;
      await this.changed(Math.min(left, HEARTBEAT_MS), signal);
      if (this.state.exit === undefined && performance.now() < deadline) await this.#poll(0, STATE_ONLY);
    }
    await this.#drain(signal);
  }

  read(from: number, most: number): Promise<Slice> {
    const mask = new Mask(this.details.masked);
    if (mask.isEmpty) return this.#readUnmasked(from, most);
    return mask.read((...range) => this.#readUnmasked(...range), from, most, this.state.exit !== undefined);
  }

  async #readUnmasked(from: number, most: number): Promise<Slice> {
    if (this.#whole) return { start: from, bytes: this.#whole.subarray(from, from + most), total: this.#whole.length };
    let slice = await this.#readOnce(from, most);
    while (slice.bytes.length < most && slice.start + slice.bytes.length < slice.total) {
      const end = slice.start + slice.bytes.length;
      const next = await this.#readOnce(end, most - slice.bytes.length);
      if (next.start > end || next.bytes.length === 0) break;
      slice = { start: slice.start, bytes: Buffer.concat([slice.bytes, next.bytes]), total: next.total };
    }
    return slice;
  }

  async write(bytes: Buffer): Promise<void> {
    for (let from = 0; from < bytes.length; from += WRITE_BYTES) {
      const format = printfWord(bytes.subarray(from, from + WRITE_BYTES)).slice(1, -1);
      const send = async () => (await this.host.run(WRITE, [this.folder, format])).status;
      let status = await send();
      if (status === GONE && (await this.#restore())) status = await send();
      if (status === GONE)
        throw new EnvhopError('conflict', "Something deleted this command's input, so it takes no more.");
    }
    this.#typedAt = performance.now();
    this.#wake();
  }

  async interrupt(): Promise<void> {
    await this.kill('SIGINT');
  }

  async kill(signal: NodeJS.Signals): Promise<void> {
    const args = [this.folder, signal === 'SIGINT' ? await this.host.interruptSignal() : signal.slice('SIG'.length)];
    if ((await this.host.run(SIGNAL, args)).status !== 0 && (await this.#restore())) await this.host.run(SIGNAL, args);
    this.#typedAt = performance.now();
    this.#wake();
  }

  async end(): Promise<void> {
    await this.details.inner?.end();
    await this.host.run(END, [this.folder, this.pid, this.details.part ?? ''], END_SECONDS);
  }

  async detach(): Promise<void> {
    await this.details.inner?.detach();
    if ((await this.host.run(DETACH, [this.folder])).status !== 0) throw this.#gone();
  }

  leave(): void {
    this.isLeft = true;
  }

  async isDetached(): Promise<boolean> {
    return this.details.detached || (await this.host.run(IS_DETACHED, [this.folder])).status === 0;
  }

  release(): void {
    this.#isReleased = true;
    if (!this.state.closed) return;
    const { inner } = this.details;
    inner?.host.discard(inner);
    this.host.discard(this);
  }

  /** Takes a notice from the job's runner. The last one brings the start of the output. */
  hear(names: string, output: Buffer | undefined): void {
    this.#update(parseState(names));
    if (output && output.length < NOTICE_BYTES) this.#whole = output;
    this.#wake();
    if (this.#isReleased) this.release();
  }

  hearOfLostLink(): void {
    this.#wasCutOff ||= this.state.exit === undefined;
    this.#wake();
  }

  /** Waits for a notice, typed keys or the loss of the link, for at most `ms`. */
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
      const timer = setTimeout(done, Math.max(ms, 0));
      this.#waiters.add(done);
      signal?.addEventListener('abort', done);
    });
  }

  #wake(): void {
    for (const waiter of this.#waiters) waiter();
  }

  /** An exit is announced, but output has to be asked for: soon after keys or other output, and else seldom. */
  #pauseAfter(printedAt: number): number {
    const since = (time: number, least: number) => Math.max((performance.now() - time) / 4, least);
    return Math.min(since(this.#typedAt, 20), since(printedAt, 100), 1000);
  }

  /** A process in the background may hold the output open for ever, so its closing cannot be waited for. */
  async #drain(signal: AbortSignal | undefined): Promise<void> {
    let before: number | undefined;
    for (let polls = 0; polls < DRAIN_POLLS && !this.state.closed; polls++) {
      await this.changed(DRAIN_MS, signal);
      if (this.state.closed) return;
      const [drained, { total }] = await Promise.all([this.host.run(DRAINED, [this.folder]), this.#poll(0, 0)]);
      before ??= total;
      if (drained.status === 0 || total - before > IN_PIPE_BYTES) return;
    }
  }

  async #readOnce(from: number, most: number): Promise<Slice> {
    const { outputFolder } = this.details;
    if (!outputFolder) return this.#poll(from, most);
    const [, { slice }] = await Promise.all([this.#poll(0, STATE_ONLY), this.#ask(outputFolder, from, most)]);
    return slice;
  }

  async #poll(from: number, most: number): Promise<Slice> {
    if (this.isInDoubt && (await this.host.run(CANCEL_IF_NOT_STARTED, [this.folder])).status === 0) {
      const advice = 'It is safe to run it again.';
      throw new EnvhopError('job-lost', `The link broke before the command started, so it never ran. ${advice}`);
    }
    this.isInDoubt = false;
    const { state, slice } = await this.#ask(this.folder, from, most);
    // A runner outlives all but SIGKILL, which it then shared with its command.
    this.#update(state.running ? state : { ...state, closed: true });
    return slice;
  }

  async #ask(folder: string, from: number, most: number): Promise<ReturnType<typeof parsePoll>> {
    const ask = () => this.host.run(POLL, [folder, String(from), String(most)]);
    let { status, stdout } = await ask();
    if (status === GONE && (await this.#restore())) ({ status, stdout } = await ask());
    if (status === GONE) throw this.#gone();
    if (status === 0) return parsePoll(stdout, from, most);
    throw new EnvhopError('busy', `${this.target.id} cannot report on the command, as when it can start no process.`);
  }

  /** Returns whether another try is worth it. The runner may have made the folder again by itself. */
  async #restore(): Promise<boolean> {
    const { needsFolder, label = '', detached } = this.details;
    if (needsFolder || !this.pid) return false;
    const { status } = await this.host.run(RESTORE, [this.folder, this.pid, label, detached ? 'yes' : '']);
    if (status === 0) this.host.listenAgain();
    return true;
  }

  #gone(): EnvhopError {
    return new EnvhopError(
      'job-lost',
      `The command's files in ${this.target.id} are gone, as after a restart. Its outcome is unknown; check before repeating it.`,
    );
  }

  /** Polls and notices travel apart, so either may be the older. */
  #update({ exit, closed, lossy, restored }: FolderState): void {
    const was = this.state;
    this.state = { exit: was.exit ?? exit ?? (closed ? KILLED : undefined), closed: was.closed || closed };
    this.#isLossy ||= lossy;
    if (!was.closed) this.#isRestored = restored;
  }
}
