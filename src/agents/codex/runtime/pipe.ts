import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Reader } from '../../../base/reader.ts';
import { newNonce } from '../../../link/dial.ts';
import type { SideStream } from '../../../link/stream.ts';
import type { Job } from '../../../machine/jobs.ts';
import type { Machine } from '../../../machine/machine.ts';
import { LinkLostError } from '../../../machine/machine.ts';
import type { Reconnector } from '../../../machine/reconnector.ts';
import { Outbox } from './outbox.ts';
import { ACKNOWLEDGE, ATTACH, DISK_FULL, ENDED, GONE, MARK_ENDED, pipeFolder, SEGMENT_BYTES } from './pipe-scripts.ts';

/** On a link that is up, so the stream itself is at fault. */
const MAX_BREAKS = 5;
const RETRY_MS = 200;

export type Ending = 'ended' | 'disk full' | Error;

/** The stdin and stdout of a job that runs `KEEP`. Across lost links, each byte arrives once and in order. */
export class Pipe {
  readonly output = new Reader(Readable.from(this.#chunks(), { objectMode: false }));
  /** Why `output` has ended. */
  ending: Ending = 'ended';
  readonly #outbox = new Outbox();
  #stream: SideStream | undefined;
  /** Set once the far end has said how much it has. */
  #input: SideStream['stdin'] | undefined;
  #received = 0;
  #acknowledged = 0;
  #acknowledging = false;
  #closed = false;

  constructor(
    private readonly reconnector: Reconnector,
    private readonly job: Job,
  ) {
    void this.#supervise();
  }

  /** Only ASCII, since a shell counts its characters. */
  write(text: string): void {
    this.#outbox.add(text);
    this.#input?.write(text);
  }

  withdrawUnsent(): void {
    this.#outbox.withdrawAll();
  }

  close(): void {
    this.#closed = true;
    this.#stream?.destroy();
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    try {
      for (let breaks = 0; !this.#closed; await sleep(RETRY_MS)) {
        const [machine, stream] = await this.reconnector.retry(
          async (machine) => [machine, await this.#attach(machine)] as const,
        );
        for await (const chunk of stream.stdout.rest()) {
          breaks = 0;
          this.#received += chunk.length;
          void this.#acknowledge(machine);
          yield chunk;
        }
        const status = await stream.status.catch(() => undefined);
        this.#input = undefined;
        stream.destroy();
        if (status === DISK_FULL) this.ending = 'disk full';
        if (status === ENDED || status === GONE || status === DISK_FULL) return;
        if (!machine.failure && ++breaks > MAX_BREAKS)
          throw new LinkLostError(machine.target, 'its runtime does not answer');
      }
    } catch (error) {
      this.ending = error as Error;
    }
  }

  async #attach(machine: Machine): Promise<SideStream> {
    const stream = await machine.link.stream(ATTACH, [
      pipeFolder(this.job.folder),
      newNonce().slice(0, 8),
      String(this.#received),
    ]);
    this.#stream = stream;
    void machine.open().then(({ lost }) => lost.then(stream.destroy));
    void this.#resend(stream).catch(stream.destroy);
    return stream;
  }

  async #resend(stream: SideStream): Promise<void> {
    const stderr = new Reader(stream.stderr);
    const arrived = await stderr.until('\n', 32);
    const missing = arrived && this.#stream === stream ? this.#outbox.resume(count(arrived)) : undefined;
    if (missing !== undefined) {
      this.#input = stream.stdin;
      stream.stdin.write(missing);
    }
    // The stream's status comes at the end of its stderr.
    for await (const _ of stderr.rest());
  }

  /** Lets both ends forget what has crossed. */
  async #acknowledge(machine: Machine): Promise<void> {
    if (this.#acknowledging || this.#received - this.#acknowledged + this.#outbox.size < SEGMENT_BYTES) return;
    this.#acknowledging = true;
    const received = this.#received;
    const reply = await machine.link
      .run(ACKNOWLEDGE, [pipeFolder(this.job.folder), String(received)])
      .catch(() => undefined);
    this.#acknowledging = false;
    if (!reply) return;
    this.#acknowledged = received;
    this.#outbox.confirm(count(reply.stdout) || 0);
    if (this.#received - received >= SEGMENT_BYTES) await this.#acknowledge(machine);
  }

  /** A job that is killed cannot say so itself. */
  async #supervise(): Promise<void> {
    try {
      await this.reconnector.retry(() => this.job.wait(Infinity));
      await this.reconnector.retry((machine) => machine.link.run(MARK_ENDED, [pipeFolder(this.job.folder)]));
    } catch {
      this.close();
    }
  }
}

const count = (text: Buffer): number => Number(/^\d{1,15}$/.exec(text.toString().trim())?.[0]);
