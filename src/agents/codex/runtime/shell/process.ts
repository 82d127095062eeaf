import { messageOf } from '../../../../base/error.ts';
import type { Job } from '../../../../machine/jobs.ts';
import type { Reconnector } from '../../../../machine/reconnector.ts';
import { EXEC_SERVER } from '../../methods.ts';
import type { Json } from '../../protocol.ts';
import { UNKNOWN_EXIT } from '../runtime.ts';

const READ_BYTES = 256 << 10;
/** Codex keeps only a head and a tail of 1 MiB together, so a reader this far behind skips ahead. */
const MOST_BEHIND = 4 << 20;
const KEPT_BYTES = 1 << 20;

/** Turns a job into the events that Codex expects of a process. */
export class Process {
  #offset = 0;
  #typedAt = -Infinity;
  #printedAt = performance.now();

  constructor(
    private readonly reconnector: Reconnector,
    private readonly job: Job,
    private readonly stream: 'pty' | 'stdout',
    readonly takesInput: boolean,
  ) {}

  /** Resolves after the last event. */
  async follow(notify: (method: string, event: Json) => void): Promise<void> {
    let seq = 0;
    const print = (bytes: Buffer | string) =>
      notify(EXEC_SERVER.processOutput, {
        seq: ++seq,
        stream: this.stream,
        chunk: Buffer.from(bytes).toString('base64'),
      });
    const exitCode = await this.#copyOutput(print).catch((error: unknown) => {
      print(`\n${messageOf(error)}\n`);
      return UNKNOWN_EXIT;
    });
    if (this.job.remark) print(`\n${this.job.remark}\n`);
    notify(EXEC_SERVER.processExited, { seq: ++seq, exitCode, sandboxDenied: false });
    notify(EXEC_SERVER.processClosed, { seq: ++seq });
    this.job.site.release(this.job);
  }

  /** Never repeated, since the keys may have arrived. */
  async type(bytes: Buffer): Promise<void> {
    await this.job.write(bytes);
    this.#typedAt = performance.now();
    this.job.wake();
  }

  interrupt(): Promise<void> {
    return this.stream === 'pty' ? this.type(Buffer.from('\x03')) : this.job.interrupt();
  }

  /** Ends it, as soon as there is a link, unless it is detached. Returns whether it was running. */
  end(): boolean {
    if (this.job.state.exit !== undefined) return false;
    this.reconnector.retry(async () => (await this.job.isDetached()) || this.job.end()).catch(() => {});
    return true;
  }

  async #copyOutput(print: (bytes: Buffer | string) => void): Promise<number> {
    const { job, reconnector } = this;
    for (;;) {
      if (job.state.exit === undefined) await job.changed(this.#pause());
      // Taken first: the output is then at least as new as the state.
      const { exit } = job.state;
      if (exit !== undefined) await reconnector.retry(() => job.wait(0));
      await this.#catchUp(print);
      if (exit !== undefined) return exit;
    }
  }

  async #catchUp(print: (bytes: Buffer | string) => void): Promise<void> {
    for (let from = this.#offset, end = Infinity; from < end; ) {
      const { start, bytes, total } = await this.reconnector.retry(() => this.job.read(from, READ_BYTES));
      if (bytes.length === 0) return;
      if (start > this.#offset) print(`\n[${start - this.#offset} bytes left out.]\n`);
      print(bytes);
      this.#offset = start + bytes.length;
      this.#printedAt = performance.now();
      // A process in the background may go on printing for ever.
      end = Math.min(end, total);
      from = this.#offset >= KEPT_BYTES && end - this.#offset > MOST_BEHIND ? end - KEPT_BYTES : this.#offset;
    }
  }

  /** An exit is announced, but output has to be asked for: soon after keys or other output, and else seldom. */
  #pause(): number {
    const since = (time: number, least: number) => Math.max((performance.now() - time) / 4, least);
    return Math.min(since(this.#typedAt, 20), since(this.#printedAt, 100), 1000);
  }
}
