import { messageOf } from '../../../../base/error.ts';
import { dropError } from '../../../../base/trace.ts';
import type { Job } from '../../../../machine/jobs.ts';
import { OutputCursor } from '../../../../machine/output-cursor.ts';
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
  readonly #cursor = new OutputCursor((from) => this.job.read(from, READ_BYTES));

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
    const exitCode = await this.job
      .follow({ live: true, read: () => this.#catchUp(print), whenConnected: () => this.reconnector.machine() })
      .catch((error: unknown) => print(`\n${messageOf(error)}\n`));
    if (this.job.remark) print(`\n${this.job.remark}\n`);
    notify(EXEC_SERVER.processExited, { seq: ++seq, exitCode: exitCode ?? UNKNOWN_EXIT, sandboxDenied: false });
    notify(EXEC_SERVER.processClosed, { seq: ++seq });
    this.job.release();
  }

  /** Never repeated, since the keys may have arrived. */
  type(bytes: Buffer): Promise<void> {
    return this.job.write(bytes);
  }

  interrupt(): Promise<void> {
    return this.stream === 'pty' ? this.type(Buffer.from('\x03')) : this.job.interrupt();
  }

  /** Ends it, as soon as there is a link, unless it is detached. Returns whether it was running. */
  end(): boolean {
    if (this.job.state.exit !== undefined) return false;
    this.reconnector
      .retry(async () => (await this.job.isDetached()) || this.job.end())
      .catch(dropError('ending a command'));
    return true;
  }

  /** Returns whether there was anything new. */
  #catchUp(print: (bytes: Buffer | string) => void): Promise<boolean> {
    return this.#cursor.readNew((bytes, missed) => {
      if (missed > 0) print(`\n[${missed} bytes left out.]\n`);
      print(bytes);
      if (this.#cursor.offset >= KEPT_BYTES) this.#cursor.skipIfBehind(MOST_BEHIND, KEPT_BYTES);
    });
  }
}
