// The hooks that envhop gives Claude Code, and what they send.
import * as z from 'zod';
import { quote } from '../../base/quote.ts';
import { LOCAL_TOOLS, SERVER_NAME, SPAWNING_TOOLS, TOOL_PREFIX } from './names.ts';

/** Not in the tool list, so the model cannot call it. */
export const HOOK_TOOL = 'hook';

const text = z.string().default('');

export const eventSchema = z.object({
  hook_event_name: z.enum([
    'SessionStart',
    'SubagentStart',
    'SubagentStop',
    'PreToolUse',
    'PostToolBatch',
    'UserPromptSubmit',
    'Stop',
    'StopFailure',
    'ConfigChange',
  ]),
  session_id: z.string().min(1),
  transcript_path: text,
  /** Empty for the main agent. */
  agent_id: text,
  agent_type: text,
  prompt_id: text,
  source: text,
  permission_mode: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: text.transform((json) => z.record(z.string(), z.unknown()).parse(JSON.parse(json || '{}'))),
});

export type HookEvent = z.infer<typeof eventSchema>;

export interface HookAnswer {
  readonly permissionDecision?: 'allow' | 'ask' | 'deny';
  readonly permissionDecisionReason?: string;
  readonly additionalContext?: string;
}

/** A session may start before its MCP servers, so that hook runs `relay`. The others skip a process start. */
export function hookTable(relay: readonly string[]): Record<string, unknown[]> {
  const input = Object.fromEntries(Object.keys(eventSchema.shape).map((field) => [field, `\${${field}}`]));
  const call = { type: 'mcp_tool', server: SERVER_NAME, tool: HOOK_TOOL, input };
  const matcher = `^(${[...LOCAL_TOOLS.keys(), ...SPAWNING_TOOLS, `${TOOL_PREFIX}.*`].join('|')})$`;
  return {
    SessionStart: [{ hooks: [{ type: 'command', command: quote(...relay) }] }],
    SubagentStart: [{ hooks: [call] }],
    SubagentStop: [{ hooks: [call] }],
    PreToolUse: [{ matcher, hooks: [{ ...call, onFailure: 'block' }] }],
    PostToolBatch: [{ hooks: [call] }],
    UserPromptSubmit: [{ hooks: [call] }],
    Stop: [{ hooks: [call] }],
    StopFailure: [{ hooks: [call] }],
    ConfigChange: [{ matcher: 'policy_settings', hooks: [call] }],
  };
}
