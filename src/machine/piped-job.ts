import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError, hasCode } from '../base/error.ts';
import { newNonce } from '../base/nonce.ts';
import { Reader } from '../base/reader.ts';
import { scriptArgv } from '../base/script.ts';
import { lastLine } from '../base/text.ts';
import { dropError, traceDropped } from '../base/trace.ts';
import type { Job, JobSpec } from './jobs.ts';
import { LinkLostError, type Machine } from './machine.ts';
import type { Process } from './programs.ts';
import type { Reconnector } from './reconnector.ts';
import ACKNOWLEDGE from './sh/pipe/acknowledge.sh';
import ATTACH from './sh/pipe/attach.sh';
import CREATE from './sh/pipe/create.sh';
import HOLD_STDIN from './sh/pipe/hold-stdin.sh';
import MARK_ENDED from './sh/pipe/mark-ended.sh';
import { Outbox } from './sh/pipe/outbox.ts';
import RUN from './sh/pipe/run.sh';
import STOP from './sh/pipe/stop.sh';
import STORE_OUTPUT from './sh/pipe/store-output.sh';

export interface PipedJobSpec extends Omit<JobSpec, 'input' | 'terminal' | 'detached'> {
  /** Files in the target whose removal `onFilesMissing` reports, besides the job's own. */
  readonly neededFiles?: readonly string[];
}

/** Why a piped job's output has ended. */
export type Ending = 'ended' | 'files gone' | 'disk full' | Error;

/** By the status of attach.sh. */
const ENDINGS = new Map<number | undefined, Ending>([
  [0, 'ended'],
  [3, 'files gone'],
  [4, 'disk full'],
]);

const RESUME_MARK = '\t';
const ACKNOWLEDGE_BYTES = 1 << 20;
/** On a link that is up, attaching may fail for this long, as it does while no process can be started. */
const ATTACH_MS = 30_000;
const RETRY_MS = 200;
const STOP_MS = 3000;

/** Where a piped job keeps its stdout, in files named as a job's output is. */
export const pipeFolder = (jobFolder: string): string => `${jobFolder}/pipe`;

/**
 * A job whose stdin and stdout outlive lost links: each byte arrives once, and in order. With no link, the job ends as
 * soon as its program has no child at work.
 */
export class PipedJob {
  readonly output = new Reader(Readable.from(this.#chunks(), { objectMode: false }));
  ending: Ending = 'ended';
  /**
   * Called with the messages that were not delivered, when a write finds that files were removed. Later messages are
   * delivered again. If the job's own files are gone, it can be reached only for as long as this link lasts.
   */
  onFilesMissing: (returned: string[]) => void = () => {};
  readonly #outbox = new Outbox();
  readonly #folder: string;
  #attachment: Process | undefined;
  /** Set once the far end has said how much it has. */
  #input: Process['stdin'] | undefined;
  #received = 0;
  #acknowledged = 0;
  #acknowledging = false;
  #closed = false;

  static async start(reconnector: Reconnector, { neededFiles = [], ...spec }: PipedJobSpec): Promise<PipedJob> {
    const machine = await reconnector.machine();
    const argv = scriptArgv(RUN, HOLD_STDIN.text, STORE_OUTPUT.text, ...spec.argv);
    const job = await machine.startJob({ ...spec, argv, input: true });
    const { status, stderr } = await machine.run({ script: CREATE, args: [pipeFolder(job.folder)] });
    if (status === 0) return new PipedJob(reconnector, job, neededFiles);
    await job.end();
    throw new EnvhopError('failed', `Cannot start ${spec.label} in ${machine.target.id}: ${lastLine(stderr)}.`);
  }

  private constructor(
    private readonly reconnector: Reconnector,
    /** Its output is the program's stderr. */
    readonly job: Job,
    private readonly neededFiles: readonly string[],
  ) {
    this.#folder = pipeFolder(job.folder);
    void this.#watchForEnd();
  }

  /** Only printable ASCII and newlines, since a shell counts the characters. It is sent while `output` is being read. */
  write(message: string): void {
    this.#outbox.add(message);
    this.#input?.write(message);
  }

  /** Messages that have not begun to arrive are not sent over the next link. */
  withdrawUnsent(): void {
    this.#outbox.withdrawAll();
  }

  /** Kills the program, and only that: what it has started goes on. */
  async stop(): Promise<void> {
    if (!this.reconnector.outage) await this.#kill().catch(dropError('stopping a piped job'));
    this.detach();
  }

  detach(): void {
    this.#closed = true;
    this.#attachment?.destroy();
  }

  async #kill(): Promise<void> {
    const { status } = await (await this.reconnector.machine()).run({ script: STOP, args: [this.#folder] });
    if (status === 0) await this.job.wait(STOP_MS);
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    try {
      for (let failingSince: number | undefined; !this.#closed; await sleep(RETRY_MS)) {
        const machine = await this.reconnector.machine();
        const attachment = await this.#attach(machine).catch(dropError('attaching to a piped job'));
        for await (const chunk of attachment?.stdout.rest() ?? []) {
          failingSince = undefined;
          this.#received += chunk.length;
          void this.#acknowledge();
          yield chunk;
        }
        const ending = ENDINGS.get(await attachment?.status.catch(dropError('following a piped job')));
        this.#input = undefined;
        attachment?.destroy();
        this.ending = ending ?? this.ending;
        if (ending) return;
        failingSince = machine.failure ? undefined : (failingSince ?? performance.now());
        if (failingSince !== undefined && performance.now() - failingSince > ATTACH_MS)
          throw new LinkLostError(machine.target, 'no stream can be opened to a job there');
      }
    } catch (error) {
      this.ending = error as Error;
    }
  }

  async #attach(machine: Machine): Promise<Process> {
    const args = [this.#folder, newNonce().slice(0, 8), String(this.#received), RESUME_MARK, ...this.neededFiles];
    const [attachment, { lost }] = await Promise.all([machine.spawn({ script: ATTACH, args }), machine.open()]);
    this.#attachment = attachment;
    if (this.#closed) attachment.destroy();
    void lost.then(attachment.destroy);
    this.#readCounts(attachment).catch((error: unknown) => {
      traceDropped("reading a piped job's counts", error);
      attachment.destroy();
    });
    return attachment;
  }

  /** Reads to the end of stderr, where the stream's status comes. */
  async #readCounts(attachment: Process): Promise<void> {
    const stderr = new Reader(attachment.stderr);
    for (let line = await stderr.until('\n', 4096); line; line = await stderr.until('\n', 4096)) {
      const [, event, count] = /^(written|missing) (\d{1,15})$/.exec(line.toString()) ?? [];
      if (!event || this.#attachment !== attachment) continue;
      const returned = event === 'missing' ? this.#outbox.takeBack(Number(count)) : undefined;
      const rest = this.#outbox.resume(Number(count));
      if (rest === undefined) throw new EnvhopError('bad-reply', 'A piped job reported an impossible count.');
      this.#input = attachment.stdin;
      attachment.stdin.write(returned ? RESUME_MARK + rest : rest);
      if (returned) this.onFilesMissing(returned);
    }
  }

  /** Lets both ends forget what has crossed. */
  async #acknowledge(): Promise<void> {
    if (this.#acknowledging || this.#received - this.#acknowledged + this.#outbox.size < ACKNOWLEDGE_BYTES) return;
    this.#acknowledging = true;
    const received = this.#received;
    const reply = await this.reconnector
      .retry((machine) => machine.run({ script: ACKNOWLEDGE, args: [this.#folder, String(received)] }))
      .catch(dropError("acknowledging a piped job's output"));
    this.#acknowledging = false;
    if (!reply) return;
    this.#acknowledged = received;
    this.#outbox.confirm(Number(/^\d{1,15}$/m.exec(reply.stdout.toString())?.[0] ?? 0));
    if (this.#received - received >= ACKNOWLEDGE_BYTES) await this.#acknowledge();
  }

  /** A job that is killed cannot say so itself. */
  async #watchForEnd(): Promise<void> {
    try {
      await this.reconnector.retry(() => this.job.wait(Infinity));
      await this.reconnector.retry((machine) => machine.run({ script: MARK_ENDED, args: [this.#folder] }));
    } catch (error) {
      traceDropped('waiting for a piped job', error);
      // An attachment outlives the job's files.
      if (!hasCode(error, 'job-lost')) this.detach();
    }
  }
}
