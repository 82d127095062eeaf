// A client shares stderr with the command behind it, and speaks there when its pod, job or connection goes away.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Target } from '../hops/target.ts';

/** A command may say the same words itself. If the stream lives on for this long, they were its own. */
const HOLD_MS = 3000;
/** Slurm speaks when it cancels a step, and kills it after KillWait, which is 30 s by default. */
const HOLD_IN_ALLOCATION_MS = 300_000;
const MAX_WORDS = 2048;

/** Keeps the clients' last words out of a command's stderr. */
export class DisconnectMessages {
  /** What was kept out, once the stream has ended. */
  words = '';
  readonly #patterns: RegExp[];
  readonly #holdMs: number;

  constructor({ hops }: Target) {
    this.#patterns = hops.flatMap((hop) => hop.disconnectMessage ?? []);
    this.#holdMs = hops.some((hop) => hop.endsJobs) ? HOLD_IN_ALLOCATION_MS : HOLD_MS;
  }

  /** `endedWell` is asked at the end: whether the command ended by itself, so that no client had cause to speak. */
  async *filter(chunks: AsyncGenerator<Buffer>, endedWell: () => boolean): AsyncGenerator<Buffer> {
    if (this.#patterns.length === 0) return yield* chunks;
    let held = '';
    for (;;) {
      const next = chunks.next();
      if (held && !(await Promise.race([next, sleep(this.#holdMs, undefined, { ref: false })]))) {
        yield Buffer.from(held, 'latin1');
        held = '';
      }
      const { done, value } = await next;
      if (done) break;
      const bytes = held ? Buffer.concat([Buffer.from(held, 'latin1'), value]) : value;
      held = this.#suspectEnd(bytes.toString('latin1', Math.max(0, bytes.length - MAX_WORDS)));
      if (bytes.length > held.length) yield bytes.subarray(0, bytes.length - held.length);
    }
    if (!endedWell()) this.words = held;
    else if (held) yield Buffer.from(held, 'latin1');
  }

  #suspectEnd(text: string): string {
    const lines = text.split(/(?<=\n)/);
    const isSuspect = (line: string) => this.#patterns.some((pattern) => pattern.test(line.trim()));
    return lines.slice(lines.findLastIndex((line) => !isSuspect(line)) + 1).join('');
  }
}
