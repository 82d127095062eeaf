import { isatty } from 'node:tty';
import { EnvhopError } from '../base/error.ts';
import { readSettings } from '../config/settings.ts';
import { Machines, type MachinesOptions } from '../machine/machines.ts';
import { isAgent } from '../policy/agent.ts';
import { warn } from './print.ts';

/** As with ssh, the exit code of a command that could not be run, or whose link broke. */
export const LINK_FAILED = 255;

/** Gives a command its links, and closes them after it. */
export async function withMachines<Result>(
  work: (machines: Machines) => Promise<Result>,
  options: Partial<MachinesOptions> = {},
): Promise<Result> {
  // An agent's terminal is read and written by its model, so nothing is asked there.
  const mayPrompt = !isAgent() && [0, 1, 2].some((descriptor) => isatty(descriptor));
  const machines = new Machines({ ...readSettings(), mayPrompt, ...options });
  try {
    return await work(machines);
  } finally {
    await machines.close();
  }
}

/** For a command whose other exit codes all belong to what it runs. */
export function reportLinkFailure(error: unknown): number {
  if (!(error instanceof EnvhopError) || error.code === 'usage') throw error;
  warn(error.message);
  return LINK_FAILED;
}
