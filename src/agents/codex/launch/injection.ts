// Everything that envhop adds to Codex's config, for this run alone.
import { isObject } from '../../../base/json.ts';
import { agentEnvironment } from '../../../policy/agent.ts';
import { TOKEN_VARIABLE } from '../endpoint.ts';
import { type HookTable, LONG_TIMEOUT_SECONDS, OWN_HOOKS, SERVER_NAME } from '../hooks/definitions.ts';
import type { Json } from '../protocol.ts';
import { merge } from './overrides.ts';

export const HOOKS_ON: Json = { features: { hooks: true } };

export function withEnvhop(userConfig: Json, mcpUrl: string, ...more: readonly HookTable[]): Json {
  const server = {
    url: mcpUrl,
    bearer_token_env_var: TOKEN_VARIABLE,
    required: true,
    default_tools_approval_mode: 'approve',
    tool_timeout_sec: LONG_TIMEOUT_SECONDS,
    // Listed up front, and never callable from a code cell, whose other calls would keep the old target.
    omit_tools_from: ['deferred', 'code_mode'],
  };
  return merge(userConfig, {
    mcp_servers: { [SERVER_NAME]: server },
    shell_environment_policy: { set: { [TOKEN_VARIABLE]: '', ...agentEnvironment() } },
    hooks: appendHooks(userConfig, OWN_HOOKS, ...more),
  });
}

/** The user's entries come first, so their keys, and with them their trust, stay as they were. */
export function appendHooks(userConfig: Json, ...tables: readonly HookTable[]): Json {
  const hooks = isObject(userConfig.hooks) ? { ...userConfig.hooks } : {};
  for (const [event, groups] of tables.flatMap(Object.entries)) {
    hooks[event] = [...(Array.isArray(hooks[event]) ? hooks[event] : []), ...groups];
  }
  return hooks;
}
