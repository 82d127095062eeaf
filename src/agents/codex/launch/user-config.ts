import * as z from 'zod';
import { AGENT_VARIABLE } from '../../../policy/agent.ts';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import { toFlags } from './overrides.ts';

const list = z.array(z.string()).nullish();

export const configSchema = z.object({
  config: z.object({
    sandbox_mode: z.string().nullish(),
    projects: z.record(z.string(), z.object({ trust_level: z.string().nullish() })).nullish(),
    tui: z.object({ status_line: list }).nullish(),
    shell_environment_policy: z.object({ include_only: list }).nullish(),
  }),
});

/** The item of the status line that shows the target. */
const PLACE_ITEM = 'current-dir';

export interface Adjustments {
  readonly serverConfig: Json;
  readonly sandboxMode: string | undefined;
  readonly tuiFlags: readonly string[];
}

export const readConfig = async (server: AppServer, cwd: string) =>
  configSchema.parse(await server.rpc.request(APP_SERVER.configRead, { cwd })).config;

/** Adds to the two lists in the user's config that would otherwise hide something of envhop's. */
export async function adjustToUserConfig(server: AppServer, cwd: string): Promise<Adjustments> {
  const { tui, sandbox_mode: sandboxMode, shell_environment_policy: policy } = await readConfig(server, cwd);
  const others = tui?.status_line?.filter((item) => item !== PLACE_ITEM);
  const only = policy?.include_only ?? [];
  return {
    sandboxMode: sandboxMode ?? undefined,
    serverConfig: only.length > 0 ? { shell_environment_policy: { include_only: [...only, AGENT_VARIABLE] } } : {},
    // First, since the TUI cuts a long line at its end.
    tuiFlags: others ? toFlags({ 'tui.status_line': [PLACE_ITEM, ...others] }) : [],
  };
}
