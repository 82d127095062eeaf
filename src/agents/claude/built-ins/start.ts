import { join } from 'node:path';
import { socketFolder } from '../../../base/folders.ts';
import { dropError } from '../../../base/trace.ts';
import { serveShellPrefix } from '../../../machine/shell-prefix.ts';
import type { Saved } from '../saved-settings.ts';
import type { Settings } from '../user-settings.ts';
import { BuiltIns, type Parts } from './built-ins.ts';
import { runPrefixed } from './commands.ts';
import { serveMod } from './install.ts';

export const PREFIX_VARIABLE = 'CLAUDE_CODE_SHELL_PREFIX';

/** Says why Claude Code's own tools cannot follow a thread in this run, if they cannot. */
export function obstacleToFollowing(runsMods: boolean, given: Settings, { own, managed }: Saved): string | undefined {
  if (!runsMods) return 'This Claude Code does not run mods';
  if (managed.some(({ env }) => env?.[PREFIX_VARIABLE] !== undefined))
    return `A managed policy sets ${PREFIX_VARIABLE}`;
  const sandbox = [...managed, given, ...own].find((one) => one.sandbox?.enabled !== undefined)?.sandbox;
  return sandbox?.enabled ? "Claude Code's sandbox is on, and cannot confine a command in a target" : undefined;
}

/** Returns what Claude Code has to be started with, and what then answers it. */
export async function startFollowing(
  parts: Omit<Parts, 'prefix'> & { readonly keepsFolder: boolean },
  settings: readonly Pick<Settings, 'env'>[],
) {
  const environments = [...settings.map(({ env }) => env), process.env];
  const ownPrefix = String(environments.find((env) => env?.[PREFIX_VARIABLE])?.[PREFIX_VARIABLE] ?? '');
  const prefix = await serveShellPrefix(join(socketFolder(), 'shells'), ownPrefix, (shell) =>
    runPrefixed(shell, parts).catch(dropError('answering a command')),
  );
  const builtIns = new BuiltIns({ ...parts, prefix });
  return { builtIns, flag: await serveMod(builtIns), env: { [PREFIX_VARIABLE]: prefix } };
}
