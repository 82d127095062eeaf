import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { parseJsonLines } from '../config/json-lines.ts';
import { LOG_VERSION, logFile, logFileNumbers } from './audit.ts';

const optionalText = z.string().nullable().default(null);

const entrySchema = z.object({
  version: z.literal(LOG_VERSION),
  time: z.iso.datetime(),
  thread: optionalText,
  target: z.string(),
  action: z.string(),
  detail: optionalText,
  decision: optionalText,
  result: optionalText,
});

export type LogEntry = z.infer<typeof entrySchema>;

const POLL_MS = 200;

/** Yields the log, oldest first. With `followUntil`, it goes on with what is added. */
export async function* readLog(followUntil?: AbortSignal): AsyncGenerator<LogEntry> {
  const offsets = new Map<number, number>();
  for (;;) {
    // Every file each time: a slow writer may add to one that is full already.
    for (const number of logFileNumbers()) {
      const start = offsets.get(number) ?? 0;
      const added = await readFrom(logFile(number), start);
      const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
      offsets.set(number, start + whole.length);
      yield* parseJsonLines(whole.toString(), entrySchema);
    }
    if (!followUntil || followUntil.aborted) return;
    await sleep(POLL_MS);
  }
}

function readFrom(file: string, start: number): Promise<Buffer> {
  return buffer(createReadStream(file, { start })).catch((error: unknown) => {
    // It was the oldest, and has just made room.
    if (hasCode(error, 'ENOENT')) return Buffer.alloc(0);
    throw new EnvhopError(`Cannot read ${file}: ${messageOf(error)}`, { cause: error });
  });
}
