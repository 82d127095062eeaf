// Where each sandbox last ran, and how its agents were started. This stays on this machine, since a host that could
// name the variables to pass could ask for any secret.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { stateFolder } from '../base/folders.ts';
import { StateFile } from '../config/state-file.ts';
import type { Target } from '../hops/target.ts';
import type { SandboxName } from './name.ts';

const launchSchema = z.object({
  agent: z.enum(['codex', 'claude']),
  flags: z.array(z.string()),
  /** The names that were given as `--env NAME`. */
  variables: z.array(z.string()),
  /** The names that were given with a value, which is not stored. */
  assigned: z.array(z.string()),
});

const lastRunSchema = z.object({
  target: z.string(),
  /** One for each agent, the latest first. */
  launches: z.array(launchSchema),
});

export type Launch = z.infer<typeof launchSchema>;

const fileOf = (name: SandboxName) =>
  new StateFile(join(stateFolder(), 'sandbox-runs', `${name}.json`), 1, lastRunSchema);

/** The id of the target on which a sandbox of this name last ran. */
export const lastHostOf = (name: SandboxName): string | undefined => fileOf(name).read()?.target;

export function launchesOf(host: Target, name: SandboxName): Launch[] {
  const last = fileOf(name).read();
  return last?.target === host.id ? last.launches : [];
}

export async function rememberRun(host: Target, name: SandboxName, launch: Launch | undefined): Promise<void> {
  if (!launch && lastHostOf(name) === host.id) return;
  const others = launchesOf(host, name).filter(({ agent }) => agent !== launch?.agent);
  await fileOf(name).write({ target: host.id, launches: launch ? [launch, ...others] : others });
}

export async function forgetRuns(host: Target, name: SandboxName): Promise<void> {
  if (lastHostOf(name) === host.id) await rm(fileOf(name).path, { force: true });
}
