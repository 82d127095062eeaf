// The hooks that envhop adds to Codex. All call its MCP server: a command hook cannot start in a target's folder.
import type { Json } from '../protocol.ts';

export const SERVER_NAME = 'envhop';
/** Marks envhop's hook runs in Codex's notifications. */
export const HOOK_TAG = 'envhop';
/** A hook may wait for the person's answer, or for a runtime to cross a slow link. */
export const LONG_TIMEOUT_SECONDS = 7 * 24 * 3600;

/** How long Codex tries to deliver the hook that marks a command as remote. */
export const MARK_SECONDS = 10;

export type HookTable = Record<string, Json[]>;

export function mcpHandler(tool: string, input: Json, more: Json): Json {
  return { type: 'mcp_tool', server: SERVER_NAME, tool, input, ...more };
}

const own = (tool: string, input: Json, more: Json = { onFailure: 'block', timeout: LONG_TIMEOUT_SECONDS }) => ({
  hooks: [mcpHandler(tool, input, { statusMessage: HOOK_TAG, ...more })],
});

/** Codex compares a matcher that is a plain name, and compiles any other as a regular expression. */
export const OWN_HOOKS: HookTable = {
  PreToolUse: [
    {
      matcher:
        '^(Bash|apply_patch|view_image|mcp__envhop__(env_switch|env_exec|env_jobs|env_forward|copy)|.*spawn_agent)$',
      ...own('before_tool', {
        tool: '${tool_name}',
        input: '${tool_input}',
        call: '${tool_use_id}',
        turn: '${turn_id}',
      }),
    },
    // Only a remote command has the last field, and a hook with a missing field is not called. So this one
    // arrives exactly for the commands that will not run locally.
    {
      matcher: 'Bash',
      ...own(
        'remote_command',
        { call: '${tool_use_id}', remote: '${tool_target_is_remote}' },
        { timeout: MARK_SECONDS },
      ),
    },
  ],
  // It only gives hints.
  PostToolUse: [{ matcher: 'Bash', ...own('after_command', { call: '${tool_use_id}' }, { timeout: 60 }) }],
  // Codex lets this event block nothing. It only ever lifts a refusal, so its failure is safe.
  PreModelRequest: [own('before_step', { turn: '${turn_id}' }, { timeout: 60 })],
  // A turn goes on without it: each call waits for the project's sync too.
  UserPromptSubmit: [own('before_turn', { turn: '${turn_id}' }, { timeout: 60 })],
  SessionStart: [own('fresh_context', { event: 'SessionStart' })],
  SubagentStart: [own('fresh_context', { event: 'SubagentStart' })],
};
