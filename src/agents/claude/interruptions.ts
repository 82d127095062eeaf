// No hook says that the person has interrupted a turn. Claude Code only writes that into the transcript.
import { createReadStream, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { traceDropped } from '../../base/trace.ts';
import { parseJsonLines } from '../../config/json-lines.ts';
import type { Thread } from '../../threads/thread.ts';

const POLL_MS = 300;
const MARK = '[Request interrupted by user';

const lineSchema = z.object({
  type: z.literal('user'),
  promptId: z.string().optional(),
  message: z.object({ content: z.tuple([z.object({ text: z.string().startsWith(MARK) })]) }),
});

const watched = new WeakSet<object>();

/** Ends the thread's turn if it is interrupted. Call it as often as you like: a turn is watched once. */
export async function endTurnIfInterrupted(thread: Thread, transcript: string): Promise<void> {
  const { turn } = thread;
  if (!turn || watched.has(turn)) return;
  watched.add(turn);
  const size = () => statSync(transcript, { throwIfNoEntry: false })?.size ?? 0;
  try {
    for (let start = size(); thread.turn === turn; await sleep(POLL_MS, undefined, { ref: false })) {
      if (size() <= start) continue;
      const added = await buffer(createReadStream(transcript, { start }));
      const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
      start += whole.length;
      const lines = whole.includes(MARK) ? parseJsonLines(whole.toString(), lineSchema) : [];
      if (thread.turn === turn && lines.some(({ promptId }) => thread.parent || promptId === turn.id)) thread.endTurn();
    }
  } catch (error) {
    // The turn then ends with the next prompt, or at the exit.
    traceDropped('reading the transcript', error);
  }
}
