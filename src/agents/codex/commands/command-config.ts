// What the user's Codex config says about commands, which Codex applies only to those of its own tools.
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER } from '../methods.ts';
import type { Policy } from '../runtime/variables.ts';

const names = z.array(z.string()).nullish();

const variablesSchema = z.object({
  inherit: z.enum(['all', 'core', 'none']).nullish(),
  ignore_default_excludes: z.boolean().nullish(),
  exclude: names,
  include_only: names,
  set: z.record(z.string(), z.string()).nullish(),
});

const layerSchema = z.object({
  name: z.object({ type: z.string(), file: z.string().optional(), dotCodexFolder: z.string().optional() }),
  disabledReason: z.string().nullish(),
});

const replySchema = z.object({
  config: z.object({
    shell_environment_policy: variablesSchema.nullish(),
    features: z.object({ network_proxy: z.unknown().optional() }).nullish(),
  }),
  layers: z.array(layerSchema),
});

const requirementsSchema = z.object({ requirements: z.object({ network: z.unknown().optional() }).nullish() });

export interface CommandConfig {
  readonly variables: Policy;
  /** Where files named `*.rules` count. */
  readonly ruleFolders: readonly string[];
  /** The network is open only through Codex's proxy, which no command of envhop's can reach. */
  readonly filtersNetwork: boolean;
}

export async function readCommandConfig({ rpc }: AppServer, cwd: string): Promise<CommandConfig> {
  const [{ config, layers }, { requirements }] = await Promise.all([
    rpc.request(APP_SERVER.configRead, { cwd, includeLayers: true }).then(replySchema.parse),
    rpc.request(APP_SERVER.configRequirementsRead).then(requirementsSchema.parse),
  ]);
  const policy = config.shell_environment_policy;
  const folders = layers.flatMap(({ name, disabledReason }) =>
    disabledReason ? [] : (name.dotCodexFolder ?? (name.file ? dirname(name.file) : [])),
  );
  return {
    variables: {
      inherit: policy?.inherit ?? 'all',
      ignoreDefaultExcludes: policy?.ignore_default_excludes ?? true,
      exclude: policy?.exclude ?? [],
      includeOnly: policy?.include_only ?? [],
      set: policy?.set ?? {},
    },
    ruleFolders: [...new Set(folders)].map((folder) => join(folder, 'rules')),
    filtersNetwork: Boolean(config.features?.network_proxy || requirements?.network),
  };
}
