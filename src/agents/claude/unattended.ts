// One turn of a Claude Code that nobody watches: its command line, and the lines that it prints.
import * as z from 'zod';
import type { AgentEvent } from '../agent-event.ts';
import { findFlag, parseArguments, refuseUnguarded } from './arguments.ts';
import { givenSettings } from './user-settings.ts';

export interface UnattendedTurn {
  /** Without one, the same conversation opens in the TUI. */
  readonly message: string | undefined;
  readonly session: { readonly id: string; readonly isNew: boolean };
  /** For PreToolUse. */
  readonly hook: { readonly matcher: string; readonly command: string };
  /** Permission rules. */
  readonly allowed: readonly string[];
  /** The person's own, which win over the defaults here. */
  readonly flags: readonly string[];
}

const MAX_ARGUMENT_BYTES = 100_000;

export function unattendedClaude({ message, session, hook, allowed, flags }: UnattendedTurn) {
  const given = parseArguments(flags);
  const { hooks, permissions, ...others } = givenSettings(given);
  refuseUnguarded(given, [others]);
  const guard = { matcher: hook.matcher, hooks: [{ type: 'command', command: hook.command, onFailure: 'block' }] };
  const settings = {
    ...others,
    disableAllHooks: false,
    hooks: { ...hooks, PreToolUse: [...(hooks?.PreToolUse ?? []), guard] },
    permissions: { ...permissions, allow: [...(permissions?.allow ?? []), ...allowed] },
  };
  const hasMode = findFlag(given, '--permission-mode', '--dangerously-skip-permissions');
  // Anything else could be taken for an option or for one of Claude Code's commands.
  const fitsArgument = message && /^[^-].*\s/s.test(message) && Buffer.byteLength(message) < MAX_ARGUMENT_BYTES;
  const args = [
    ...(message === undefined ? [] : ['-p', ...(fitsArgument ? [message] : [])]),
    ...[session.isNew ? '--session-id' : '--resume', session.id],
    ...(hasMode ? [] : ['--permission-mode', 'acceptEdits']),
    ...given.rest,
    ...(message === undefined ? [] : ['--output-format', 'stream-json', '--verbose']),
    ...['--settings', JSON.stringify(settings)],
  ];
  return { args, settings, input: fitsArgument ? undefined : message };
}

const blockSchema = z.object({
  type: z.string(),
  text: z.string().default(''),
  name: z.string().default(''),
  input: z.record(z.string(), z.unknown()).default({}),
  is_error: z.boolean().default(false),
  content: z.unknown().optional(),
});

const eventSchema = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  session_id: z.string().default(''),
  parent_tool_use_id: z.string().nullish(),
  message: z.object({ content: z.array(blockSchema) }).optional(),
  is_error: z.boolean().default(false),
  result: z.string().optional(),
  errors: z.array(z.string()).default([]),
  error_status: z.number().nullish(),
});

export function readClaudeEvent(json: unknown): AgentEvent[] {
  const { data: event } = eventSchema.safeParse(json);
  if (event?.subtype === 'init') return [{ kind: 'session', text: event.session_id }];
  if (event?.subtype === 'api_retry') {
    // With a status the model was reached, and Claude Code knows best how long to wait.
    const { error_status: status } = event;
    return [
      {
        kind: status ? 'activity' : 'retry',
        text: `Trying the model again: ${status ? `status ${status}` : 'no connection'}`,
      },
    ];
  }
  if (event?.type === 'result' && event.is_error) {
    return [{ kind: 'failure', text: event.result || event.errors.join(' ') || (event.subtype ?? '') }];
  }
  const speaks = event?.type === 'assistant' && !event.parent_tool_use_id;
  return event?.message?.content.map((block) => readBlock(block, speaks)) ?? [];
}

function readBlock(
  { type, text, name, input, is_error, content }: z.infer<typeof blockSchema>,
  speaks: boolean,
): AgentEvent {
  if (type === 'text' && speaks) return { kind: 'answer', text };
  if (is_error) return { kind: 'output', text: textOf(content) };
  if (type !== 'tool_use') return { kind: 'progress', text: '' };
  const command = input.command ?? input.cmd;
  return { kind: 'activity', text: command ? `$ ${command}` : `${name} ${input.file_path ?? input.path ?? ''}` };
}

function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  const { data: blocks = [] } = z.array(blockSchema).safeParse(content);
  return blocks.map(({ text }) => text).join('\n');
}
