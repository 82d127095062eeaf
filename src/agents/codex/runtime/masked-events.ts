import * as z from 'zod';
import type { Mask } from '../../../machine/masking.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';

const outputSchema = z.object({ stream: z.enum(['stdout', 'stderr', 'pty']), chunk: z.string() });
/** Far more than an exec-server sends out of order. */
const MAX_EARLY = 10_000;

/** Masks the output in one process's events. They are numbered without gaps, and may arrive out of order. */
export class MaskedEvents {
  #next = 1;
  readonly #early = new Map<unknown, readonly [method: string, event: Json]>();
  readonly #streams = new Map<string, (chunk?: Buffer) => Buffer>();

  constructor(
    private readonly mask: Mask,
    private readonly send: (method: string, event: Json) => void,
  ) {}

  take(method: string, event: Json): void {
    if (this.#early.size < MAX_EARLY) this.#early.set(event.seq, [method, event]);
    for (let due = this.#early.get(this.#next); due; due = this.#early.get(this.#next)) {
      this.#early.delete(this.#next++);
      this.#pass(...due);
    }
  }

  #pass(method: string, event: Json): void {
    if (method === EXEC_SERVER.processClosed) this.#close(event);
    else if (method !== EXEC_SERVER.processOutput) this.send(method, event);
    else {
      const { stream, chunk } = outputSchema.safeParse(event).data ?? { stream: 'stdout', chunk: '' };
      const masked = this.#streams.get(stream) ?? this.mask.stream();
      this.#streams.set(stream, masked);
      this.send(method, { ...event, chunk: masked(Buffer.from(chunk, 'base64')).toString('base64') });
    }
  }

  /** What was held back takes the last event's number. */
  #close(event: Json): void {
    let seq = this.#next - 1;
    for (const [stream, masked] of this.#streams) {
      const chunk = masked().toString('base64');
      if (chunk) this.send(EXEC_SERVER.processOutput, { processId: event.processId, seq: seq++, stream, chunk });
    }
    this.send(EXEC_SERVER.processClosed, { ...event, seq });
  }
}
