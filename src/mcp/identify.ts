import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { Thread } from '../threads/thread.ts';
import type { Origin, Threads } from '../threads/threads.ts';
import { parseInput, type ToolCall } from './tool.ts';

const threadId = z.union([z.string().min(1).max(200), z.number().transform(String)]);

const metaSchema = z.object({
  threadId: threadId.nullish(),
  'x-codex-turn-metadata': z.object({ parent_thread_id: threadId }).optional().catch(undefined),
});

/** A caller is the thread that its request names, or else the connection. */
export function identifyByMeta(threads: Threads): (call: ToolCall) => Promise<Thread> {
  const connection = randomUUID();
  return async ({ meta }) => {
    const { threadId: id, 'x-codex-turn-metadata': turn } = parseInput(metaSchema, meta ?? {});
    if (!id) return meet(threads, connection, { ephemeral: true });
    return threads.find(id) ?? meet(threads, id, { parent: turn && (await meet(threads, turn.parent_thread_id)) });
  };
}

/** Returns the thread of this id. A new one starts where its parent is, or else where the run started. */
export async function meet(threads: Threads, id: string, origin: Partial<Origin<Thread>> = {}): Promise<Thread> {
  const place = origin.place ?? origin.parent?.place ?? threads.start;
  return threads.find(id) ?? threads.add(id, { ...origin, place }, (init) => new Thread(init));
}
