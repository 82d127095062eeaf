import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import type { AppServer } from '../app-server.ts';
import { type HookTable, OWN_HOOKS, SERVER_NAME } from '../hooks/definitions.ts';
import { canRelay, relaysFor, runsCommand } from '../hooks/relays.ts';
import { trustState } from '../hooks/trust.ts';
import { APP_SERVER } from '../methods.ts';
import type { HookInfo, Json } from '../protocol.ts';
import { type CodexArguments, hasFlag } from './arguments.ts';
import { type CodexBinary, nativeProgram } from './binary.ts';
import { missingCapabilities } from './capabilities.ts';
import { type Candidates, UnusableError, withUsableCodex } from './choose.ts';
import { batchCommand } from './find-thread.ts';
import type { HeadStart } from './head-start.ts';
import { HOOKS_ON, withEnvhop } from './injection.ts';
import { merge } from './overrides.ts';
import type { Plan } from './plan.ts';
import { withProbe } from './probe.ts';
import { trustProject } from './trust-project.ts';
import { adjustToUserConfig } from './user-config.ts';

export interface Preflight {
  readonly binary: CodexBinary;
  readonly version: string;
  /** The server's whole command-line config, with envhop's hooks trusted. */
  readonly config: Json;
  /** The user's command hooks that will run. */
  readonly commandHooks: readonly HookInfo[];
  readonly client: Pick<CodexArguments, 'command' | 'positionals'>;
  /** As the user's config has it. */
  readonly sandboxMode: string | undefined;
  readonly tuiFlags: readonly string[];
}

interface PreflightOptions {
  readonly moreHooks?: HookTable;
  readonly candidates?: Candidates;
  readonly headStart?: HeadStart;
}

/** Finds a Codex that can do everything envhop needs. */
export function preflight(
  args: CodexArguments,
  plan: Plan,
  mcpUrl: string,
  { moreHooks = {}, candidates, headStart }: PreflightOptions = {},
): Promise<Preflight> {
  return withUsableCodex((binary) => check(binary, args, plan, mcpUrl, moreHooks, headStart), candidates);
}

async function check(
  binary: CodexBinary,
  args: CodexArguments,
  plan: Plan,
  mcpUrl: string,
  more: HookTable,
  headStart: HeadStart | undefined,
): Promise<Preflight> {
  const ask = <Result>(config: Json, work: (server: AppServer, version: string) => Promise<Result>) =>
    withProbe(binary, plan, config, work);

  const inspect = async (server: AppServer, version: string) => {
    const missing = await missingCapabilities(server, nativeProgram(binary), version, plan.batch);
    if (missing.length > 0)
      throw new UnusableError(`Codex ${version} at ${binary.command} lacks ${missing.join(', ')}.`);
    await refuseManagedBan(server);
    if (hasFlag(args, '--trust')) await trustProject(server, plan.cwd);
    const [client, adjustments, hooks] = await Promise.all([
      plan.batch ? batchCommand(server, args, plan.cwd) : args,
      adjustToUserConfig(server, plan.cwd),
      server.listHooks(plan.cwd),
    ]);
    return { version, client, ...adjustments, hooks };
  };
  // The first server has hooks on or off as the user has them.
  const asUserHas = withEnvhop(plan.config, mcpUrl, more);
  // Only exec's first words are known, and --trust changes the config that a running server has read.
  const early = plan.batch && !hasFlag(args, '--trust') ? headStart : undefined;
  const first = (await early?.ask(binary, asUserHas, plan.cwd, inspect)) ?? (await ask(asUserHas, inspect));

  const userHasHooksOn = first.hooks.some(isEnvhops);
  const trustsAll = plan.threadConfig.bypass_hook_trust === true;
  const commandHooks = userHasHooksOn ? first.hooks.filter((hook) => runsCommand(hook, trustsAll)) : [];
  const relayed = commandHooks.filter(canRelay);
  const config = merge(withEnvhop(plan.config, mcpUrl, more, relaysFor(relayed)), first.serverConfig, HOOKS_ON);
  const unchanged = userHasHooksOn && relayed.length === 0;
  const hooks = unchanged ? first.hooks : await ask(config, (server) => server.listHooks(plan.cwd));
  if (hooks.filter(isEnvhops).length !== [OWN_HOOKS, more].flatMap(Object.values).flat().length + relayed.length) {
    throw new UnusableError(`Codex ${first.version} at ${binary.command} does not load the hooks that envhop needs.`);
  }

  const state = trustState(hooks, isEnvhops, userHasHooksOn);
  return { ...first, binary, commandHooks, config: merge(config, { hooks: { state } }) };
}

const isEnvhops = (hook: HookInfo): boolean => hook.source === 'sessionFlags' && hook.server === SERVER_NAME;

export const requirementsSchema = z.object({
  requirements: z
    .object({
      allowManagedHooksOnly: z.boolean().nullish(),
      featureRequirements: z.record(z.string(), z.boolean()).nullish(),
    })
    .nullish(),
});

async function refuseManagedBan(server: AppServer): Promise<void> {
  const { requirements } = requirementsSchema.parse(await server.rpc.request(APP_SERVER.configRequirementsRead));
  const rule = requirements?.allowManagedHooksOnly ? 'allow_managed_hooks_only' : 'features.hooks = false';
  if (!requirements?.allowManagedHooksOnly && requirements?.featureRequirements?.hooks !== false) return;
  throw new EnvhopError(
    'refused',
    `Managed policy (${rule}) forbids envhop's hooks, and without them a call could run in the wrong target. ` +
      "Ask whoever manages Codex's requirements on this machine.",
  );
}
