// A job with `streams`, as a process sees its child: all of stdout and stderr, and a stdin, also across lost links.

import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError, hasCode } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import type { Job, Slice } from './jobs.ts';
import type { Machine } from './machine.ts';
import { Mask } from './masking.ts';
import { OutputCursor } from './output-cursor.ts';
import type { Reconnector } from './reconnector.ts';
import FORGET_OUTPUT from './sh/jobs/control/forget-output.sh';
import REMOVE from './sh/jobs/control/remove.sh';
import SEND_INPUT from './sh/jobs/control/send-input.sh';
import { exchange, partsOf } from './sh/sync/exchange.ts';

/** A request for output has 12 s, in which a slow link must carry a page. Pages grow while they come quickly. */
const PAGE = { least: 1 << 17, most: 4 << 20, quickMs: 500 };
/** This much of what has been read stays, for `envhop jobs tail` and a later reader. */
const KEPT_BYTES = 4 << 20;
/** After the exit, a process in the background that holds the output open is waited for this long. */
const LINGER_MS = 2000;
const PIECE_BYTES = 8 << 20;
/** A larger piece of input goes on a stream of its own. */
const QUICK_INPUT_BYTES = 24_000;
const FULL_PAUSE_MS = 100;

/** The way to a job's target, over whichever link is up. */
export type JobLink = Pick<Reconnector, 'machine' | 'retry'>;

export interface StreamedOutput {
  stdout(bytes: Buffer): Promise<void>;
  /** Only for a job that keeps its stderr apart. */
  readonly stderr?: (bytes: Buffer) => Promise<void>;
  /** This many bytes are no longer kept. */
  onGap(bytes: number): void;
  /** Values to show as stars. */
  readonly masked?: readonly string[];
}

/** Passes on a job's output from its start, and returns its exit code and what that does not say. */
export async function followStreams(
  link: JobLink,
  job: Job,
  output: StreamedOutput,
  signal: AbortSignal,
): Promise<{ exit: number; remark: string | undefined }> {
  const errors = (await link.machine()).jobAt({ target: job.target, folder: `${job.folder}/stderr` });
  const readers = [
    new OutputReader(link, job, output.stdout, output),
    ...(output.stderr ? [new OutputReader(link, errors, output.stderr, output)] : []),
  ];
  const read = async () => {
    // Neither may still be reading when the other's failure leads to another try.
    const outcomes = await Promise.allSettled(readers.map((reader) => reader.readNew(signal)));
    for (const [index, outcome] of outcomes.entries()) {
      // The folder of stderr is made a moment after the start.
      if (outcome.status === 'rejected' && (index === 0 || !hasCode(outcome.reason, 'job-lost'))) throw outcome.reason;
    }
    return outcomes.some((outcome) => outcome.status === 'fulfilled' && outcome.value);
  };
  const options = { read, live: true, signal, whenConnected: () => link.machine() };
  const exit = (await job.follow(options)) ?? 0;
  if (!job.state.closed) await job.follow({ ...options, untilClosed: true, ms: LINGER_MS });
  for (const reader of readers) await reader.flush();
  return { exit, remark: job.remark ?? errors.remark };
}

class OutputReader {
  readonly #cursor = new OutputCursor((from) => this.#readPage(from));
  #forgotten = 0;
  #pageBytes = PAGE.least;
  readonly #mask: (chunk?: Buffer) => Buffer;

  constructor(
    private readonly link: JobLink,
    private readonly source: Job,
    private readonly show: (bytes: Buffer) => Promise<void>,
    private readonly output: StreamedOutput,
  ) {
    const mask = new Mask(output.masked);
    this.#mask = mask.isEmpty ? (chunk = Buffer.alloc(0)) => chunk : mask.stream();
  }

  readNew(signal: AbortSignal): Promise<boolean> {
    return this.#cursor.readNew(async (bytes, missed) => {
      if (missed > 0) this.output.onGap(missed);
      await this.show(this.#mask(bytes));
      if (this.#cursor.offset - this.#forgotten > 2 * KEPT_BYTES) await this.#forgetOld();
    }, signal);
  }

  flush(): Promise<void> {
    return this.show(this.#mask());
  }

  async #readPage(from: number): Promise<Slice> {
    const [started, most] = [performance.now(), this.#pageBytes];
    this.#pageBytes = PAGE.least;
    const slice = await this.source.read(from, most);
    const factor = performance.now() - started > PAGE.quickMs ? 0.5 : slice.bytes.length === most ? 2 : 1;
    this.#pageBytes = Math.max(PAGE.least, Math.min(PAGE.most, most * factor));
    return slice;
  }

  async #forgetOld(): Promise<void> {
    const offset = this.#cursor.offset - KEPT_BYTES;
    await (await this.link.machine()).run({ script: FORGET_OUTPUT, args: [this.source.folder, String(offset)] });
    this.#forgotten = offset;
  }
}

/** Sends a job its stdin, each byte once, and then its end. It reads no faster than the command does. */
export async function feedInput(link: JobLink, job: Job, input: AsyncIterable<Buffer>, signal: AbortSignal) {
  let number = 0;
  for await (const piece of gathered(input)) {
    const offer = (bytes: Buffer) => link.retry((machine) => sendInput(machine, job, String(number), bytes, signal));
    // A large piece waits for room before it travels.
    const first = piece.length > QUICK_INPUT_BYTES ? Buffer.alloc(0) : piece;
    while (!(await offer(first))) await sleep(FULL_PAUSE_MS, undefined, { signal });
    if (first !== piece) await offer(piece);
    number++;
  }
  await endInput(link, job);
}

export async function endInput(link: JobLink, job: Job): Promise<void> {
  await link.retry((machine) => sendInput(machine, job, 'end', Buffer.alloc(0)));
}

async function sendInput(machine: Machine, job: Job, name: string, piece: Buffer, signal?: AbortSignal) {
  const request = { script: SEND_INPUT, args: [job.folder, name, String(piece.length)], input: [piece], signal };
  const reply = await exchange(machine, { ...request, isQuick: piece.length <= QUICK_INPUT_BYTES });
  const [answer] = await partsOf(reply, 100, (parts) => parts.length === 2).catch((error: unknown) => {
    if (!hasCode(error, 'failed')) throw error;
    throw new EnvhopError('failed', `${machine.target.id} cannot store the command's input.`, { cause: error });
  });
  return answer === 'taken';
}

/** Goes on reading while a piece is being sent, and yields all that has come meanwhile as the next. */
async function* gathered(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const source = input[Symbol.asyncIterator]();
  let [chunks, size, isOver]: [Buffer[], number, boolean] = [[], 0, false];
  let reading: Promise<void> | undefined;
  const readOn = () => {
    if (reading || isOver || size >= PIECE_BYTES) return;
    reading = source.next().then(({ done = false, value }) => {
      [reading, isOver] = [undefined, done];
      if (done) return;
      chunks.push(value);
      size += value.length;
      readOn();
    });
    // It is awaited below, once what came before it has been sent.
    reading.catch(dropError('reading input'));
  };
  for (readOn(); size > 0 || !isOver; ) {
    if (size === 0) await reading;
    else {
      const piece = Buffer.concat(chunks);
      [chunks, size] = [[], 0];
      readOn();
      yield piece;
    }
  }
}

/** For a job that another envhop started, and whose results have been taken. */
export async function removeJob(machine: Machine, { folder }: Job): Promise<void> {
  await machine.run({ script: REMOVE, args: [folder] });
}
