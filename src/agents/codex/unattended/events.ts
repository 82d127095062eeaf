// The lines of `codex exec --json`.
import * as z from 'zod';
import type { AgentEvent } from '../../agent-event.ts';

const itemSchema = z.object({
  type: z.string(),
  text: z.string().default(''),
  message: z.string().default(''),
  command: z.string().default(''),
  exit_code: z.number().nullish(),
  aggregated_output: z.string().nullish(),
  changes: z.array(z.object({ path: z.string() })).default([]),
  tool: z.string().default(''),
});

const eventSchema = z.object({
  type: z.string(),
  thread_id: z.string().default(''),
  message: z.string().default(''),
  error: z.object({ message: z.string() }).nullish(),
  item: itemSchema.optional(),
});

export function readCodexEvent(json: unknown): AgentEvent[] {
  const { data: event } = eventSchema.safeParse(json);
  if (event?.type === 'thread.started') return [{ kind: 'session', text: event.thread_id }];
  if (event?.type === 'turn.failed') return [{ kind: 'failure', text: event.error?.message ?? 'no reason was given' }];
  if (event?.type === 'error') return [{ kind: 'retry', text: event.message }];
  return event?.item ? [readItem(event.item, event.type === 'item.completed')].flat() : [];
}

function readItem(item: z.infer<typeof itemSchema>, isDone: boolean): AgentEvent | AgentEvent[] {
  const activity = (text: string): AgentEvent => ({ kind: 'activity', text });
  if (item.type === 'agent_message' && isDone) return { kind: 'answer', text: item.text };
  if (item.type === 'error') return activity(`warning: ${item.message}`);
  if (item.type === 'command_execution' && !isDone) return activity(`$ ${item.command}`);
  if (item.type === 'command_execution' && item.exit_code)
    return [activity(`exit ${item.exit_code}`), { kind: 'output', text: item.aggregated_output ?? '' }];
  if (item.type === 'file_change' && isDone) return activity(`edit ${item.changes.map(({ path }) => path).join(' ')}`);
  if (item.type === 'mcp_tool_call' && !isDone) return activity(`call ${item.tool}`);
  return { kind: 'progress', text: '' };
}
