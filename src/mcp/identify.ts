import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Thread } from './thread.ts';
import type { Threads } from './threads.ts';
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
    if (!id) return threads.meet(connection, { passing: true });
    return threads.find(id) ?? threads.meet(id, { parent: turn && (await threads.meet(turn.parent_thread_id)) });
  };
}
