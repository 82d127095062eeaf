// What was said and done in a conversation, from the agent's own transcript.

import { Readable } from 'node:stream';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { parseJson } from '../base/json.ts';
import { OverflowError, Reader } from '../base/reader.ts';
import { megabytes, plainLine } from '../base/text.ts';
import type { Machine } from '../machine/machine.ts';
import type { Conversation } from './conversations.ts';

export interface Message {
  /** `tool` is a call that the agent made, and `output` is what it gave back. */
  readonly role: 'user' | 'agent' | 'tool' | 'output';
  readonly time: string | null;
  readonly text: string;
}

type Said = readonly [role: Message['role'], text: string | undefined];

const MAX_LINE_BYTES = 64e6;

/** A field of another type is as good as missing, since each version of an agent adds some. */
const text = z.string().optional().catch(undefined);
const texts = z
  .union([
    z.string(),
    z.array(z.object({ text })).transform((parts) => parts.flatMap((part) => part.text ?? []).join('\n')),
  ])
  .optional()
  .catch(undefined);

const codexItem = z.object({
  type: z.string(),
  content: texts,
  command: z.array(z.string()).optional().catch(undefined),
  aggregated_output: text,
  exit_code: z.number().optional().catch(undefined),
  changes: z.record(z.string(), z.unknown()).optional().catch(undefined),
  server: text,
  tool: text,
  arguments: z.unknown().optional(),
});

const codexLine = z.object({
  timestamp: text,
  payload: z.object({
    type: z.string(),
    item: codexItem.optional(),
    message: text,
    name: text,
    arguments: text,
    input: text,
    output: texts,
  }),
});

const claudeBlock = z.object({ type: z.string(), text, name: text, input: z.unknown().optional(), content: texts });

const claudeLine = z.object({
  type: z.enum(['user', 'assistant']),
  timestamp: text,
  isMeta: z.literal(false).optional(),
  message: z.object({ content: z.union([z.string(), z.array(claudeBlock)]) }),
});

/** Instructions and reasoning are left out, and so is a line that is torn. */
export async function* readMessages(machine: Machine, { agent, path }: Conversation): AsyncGenerator<Message> {
  const parse = agent === 'codex' ? newCodexParser() : parseClaude;
  for await (const line of linesOf(machine, path)) {
    const { timestamp, said } = parse(parseJson(line));
    for (const [role, text] of said) if (text) yield { role, time: timestamp ?? null, text };
  }
}

async function* linesOf(machine: Machine, path: string): AsyncGenerator<string> {
  const stream = Readable.from(machine.readStream(path));
  const reader = new Reader(stream);
  try {
    const next = () => reader.until('\n', MAX_LINE_BYTES);
    for (let line = await next(); line; line = await next()) yield line.toString();
    if (stream.errored) throw stream.errored;
    yield reader.heldText;
  } catch (error) {
    if (!(error instanceof OverflowError)) throw error;
    throw new EnvhopError('over-limit', `${plainLine(path)} goes on with a line of over ${megabytes(MAX_LINE_BYTES)}.`);
  } finally {
    stream.destroy();
  }
}

type Parser = (line: unknown) => { timestamp?: string | undefined; said: readonly Said[] };

/** An older Codex wrote no items, so its calls are taken from what the model sent. A newer one has both. */
function newCodexParser(): Parser {
  let hasItems = true;
  return (line) => {
    const { timestamp, payload } = codexLine.safeParse(line).data ?? {};
    if (payload?.type === 'user_message' || payload?.item?.type === 'UserMessage')
      hasItems = payload.item !== undefined;
    if (payload?.type === 'item_completed' && payload.item) return { timestamp, said: saidInItem(payload.item) };
    return { timestamp, said: payload && !hasItems ? saidWithoutItems(payload) : [] };
  };
}

function saidInItem(item: z.infer<typeof codexItem>): Said[] {
  switch (item.type) {
    case 'UserMessage':
      return [['user', item.content]];
    case 'AgentMessage':
      return [['agent', item.content]];
    case 'CommandExecution': {
      const { command = [], aggregated_output: output = '', exit_code: status } = item;
      return [
        ['tool', `$ ${/^-l?c$/.test(command[1] ?? '') ? command[2] : command.join(' ')}`],
        ['output', [output.trimEnd(), status && `(exit ${status})`].filter(Boolean).join('\n')],
      ];
    }
    case 'FileChange':
      return [['tool', `Changed ${Object.keys(item.changes ?? {}).join(', ')}`]];
    case 'McpToolCall':
      return [['tool', describeCall(`${item.server}.${item.tool}`, item.arguments)]];
    default:
      return [];
  }
}

function saidWithoutItems(payload: z.infer<typeof codexLine>['payload']): Said[] {
  const { type, message, name, output } = payload;
  if (type === 'user_message' || type === 'agent_message')
    return [[type === 'user_message' ? 'user' : 'agent', message]];
  if (type.endsWith('_call') && name) return [['tool', `${name} ${payload.arguments ?? payload.input ?? ''}`]];
  return type.endsWith('_call_output') ? [['output', output]] : [];
}

const parseClaude: Parser = (line) => {
  const { type, timestamp, message } = claudeLine.safeParse(line).data ?? {};
  const role = type === 'user' ? 'user' : 'agent';
  const content = message?.content ?? [];
  if (typeof content === 'string') return { timestamp, said: [[role, content]] };
  const said = content.map((block): Said => {
    if (block.type === 'tool_use') return ['tool', describeCall(block.name ?? '', block.input)];
    return block.type === 'tool_result' ? ['output', block.content] : [role, block.text];
  });
  return { timestamp, said };
};

function describeCall(name: string, input: unknown): string {
  const command = name === 'Bash' && z.object({ command: z.string() }).safeParse(input).data?.command;
  return command ? `$ ${command}` : `${name} ${JSON.stringify(input ?? {})}`;
}
