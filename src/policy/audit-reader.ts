import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { hasCode } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import { parseJsonLines, type Skipped } from '../config/json-lines.ts';
import { LOG_VERSION, logFile, logFileNumbers, NOT_ENDED } from './audit.ts';

const optionalText = z.string().nullable().default(null);

const lineSchema = z.object({
  version: z.literal(LOG_VERSION),
  time: z.iso.datetime(),
  thread: optionalText,
  target: z.string(),
  action: z.string(),
  detail: optionalText,
  decision: optionalText,
  result: optionalText,
  call: z.string().optional(),
});

type Line = z.infer<typeof lineSchema>;

export type LogEntry = Omit<Line, 'call'>;

const POLL_MS = 200;
/** A call that ends within this time is shown once, with its end. */
const QUICK_MS = 1000;

/** Yields the log, oldest first. With `followUntil`, it goes on with what is added. */
export async function* readLog(
  followUntil?: AbortSignal,
  onSkipped?: (file: string, reason: Skipped) => void,
): AsyncGenerator<LogEntry> {
  const offsets = new Map<number, number>();
  const waiting: Line[] = [];
  for (;;) {
    // Every file each time: a slow writer may add to one that is full already.
    for (const number of logFileNumbers()) {
      const start = offsets.get(number) ?? 0;
      const skip = (reason: Skipped) => onSkipped?.(logFile(number), reason);
      const added = await readFrom(logFile(number), start, skip);
      const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
      offsets.set(number, start + whole.length);
      for (const line of parseJsonLines(whole.toString(), lineSchema, skip)) {
        yield* release(waiting, Date.parse(line.time));
        const started = line.call ? waiting.findLastIndex(({ call }) => call === line.call) : -1;
        if (started >= 0) waiting.splice(started, 1);
        waiting.push(line);
      }
    }
    const isDone = !followUntil || followUntil.aborted;
    yield* release(waiting, isDone ? Number.POSITIVE_INFINITY : Date.now());
    if (isDone) return;
    await sleep(POLL_MS);
  }
}

/** Takes lines off the front, up to the start of a call that may yet turn out to be quick. */
function release(waiting: Line[], now: number): LogEntry[] {
  // The distance counts either way, since the clock may have been set back.
  const undecided = waiting.findIndex(
    ({ call, result, time }) => call && result === NOT_ENDED && Math.abs(now - Date.parse(time)) < QUICK_MS,
  );
  return waiting.splice(0, undecided < 0 ? waiting.length : undecided).map(({ call: _, ...entry }) => entry);
}

function readFrom(file: string, start: number, skip: (reason: Skipped) => void): Promise<Buffer> {
  return buffer(createReadStream(file, { start })).catch((error: unknown) => {
    traceDropped('reading the audit log', error);
    // A file that is gone was the oldest, and has just made room.
    if (!hasCode(error, 'ENOENT')) skip('damaged');
    return Buffer.alloc(0);
  });
}
