// Codex starts a command hook on this machine but in the thread's folder, which fails if only a target has it.
// Beside each such hook goes a relay, through which envhop runs the command in the conversation's local folder.
import type { HookInfo } from '../protocol.ts';
import { type HookTable, mcpHandler } from './definitions.ts';

const SESSION = ['cwd', 'hook_event_name', 'model', 'session_id', 'transcript_path'];
const TURN = [...SESSION, 'permission_mode', 'turn_id'];
const TOOL = [...TURN, 'tool_name', 'tool_input'];
const STOP = [...TURN, 'last_assistant_message', 'stop_hook_active'];

/** The fields that each event always has. A relay cannot ask for the optional ones. */
const FIELDS: Record<string, readonly string[]> = {
  preToolUse: [...TOOL, 'tool_use_id'],
  postToolUse: [...TOOL, 'tool_use_id', 'tool_response'],
  permissionRequest: TOOL,
  userPromptSubmit: [...TURN, 'prompt'],
  sessionStart: [...SESSION, 'permission_mode', 'source'],
  subagentStart: [...TURN, 'agent_id', 'agent_type'],
  subagentStop: [...STOP, 'agent_id', 'agent_type', 'agent_transcript_path'],
  stop: STOP,
  preCompact: [...SESSION, 'turn_id', 'trigger'],
  postCompact: [...SESSION, 'turn_id', 'trigger'],
};

export const RELAYED_EVENTS = Object.keys(FIELDS);

export const eventTitle = ({ eventName }: HookInfo): string => eventName.replace(/^./, (first) => first.toUpperCase());

export const runsCommand = (hook: HookInfo, trustsAll: boolean): boolean =>
  hook.handlerType === 'command' && hook.enabled && (trustsAll || ['trusted', 'managed'].includes(hook.trustStatus));

/** A plugin's hook needs variables that only Codex knows, and a relay would make a background hook wait. */
export const canRelay = (hook: HookInfo): boolean =>
  RELAYED_EVENTS.includes(hook.eventName) && hook.source !== 'plugin' && !hook.async;

export function relaysFor(hooks: readonly HookInfo[]): HookTable {
  const table: HookTable = {};
  for (const hook of hooks) {
    const event = Object.fromEntries(FIELDS[hook.eventName]?.map((field) => [field, `\${${field}}`]) ?? []);
    const handler = mcpHandler('user_hook', { key: hook.key, event }, { timeout: hook.timeoutSec });
    const title = eventTitle(hook);
    table[title] = [...(table[title] ?? []), { matcher: hook.matcher ?? undefined, hooks: [handler] }];
  }
  return table;
}
