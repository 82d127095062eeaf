// A second judge of tool calls, which whoever starts the conversation may bring.
import * as z from 'zod';
import type { Machines } from '../../../machine/machines.ts';
import type { Tool } from '../../../mcp/tool.ts';
import type { Vet } from '../../../threads/launch-options.ts';
import { HOOK_TAG, type HookTable, LONG_TIMEOUT_SECONDS, mcpHandler } from './definitions.ts';

const EVENT = { tool_name: '${tool_name}', tool_input: '${tool_input}', cwd: '${cwd}' };
const FAILS_CLOSED = { statusMessage: HOOK_TAG, onFailure: 'block', timeout: LONG_TIMEOUT_SECONDS };

export const VET_HOOKS: HookTable = {
  PreToolUse: [{ matcher: '^(Bash|mcp__.*)$', hooks: [mcpHandler('vet', EVENT, FAILS_CLOSED)] }],
};

export function vetTool(vet: Vet, machines: Machines): Tool {
  const input = z.record(z.string(), z.unknown());
  return {
    name: 'vet',
    input,
    async run(event) {
      const reason = await vet(input.parse(event), machines);
      const denial = { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason };
      return JSON.stringify(reason ? { hookSpecificOutput: denial } : {});
    },
  };
}
