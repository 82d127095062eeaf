import { newMachines } from '../actions/machines.ts';
import { EnvhopError } from '../base/error.ts';
import type { Machines, MachinesOptions } from '../machine/machines.ts';
import { warn } from './print.ts';

/** As with ssh, the exit code of a command that could not be run, or whose link broke. */
export const LINK_FAILED = 255;

/** Gives a command its links, and closes them after it. */
export async function withMachines<Result>(
  work: (machines: Machines) => Promise<Result>,
  options: Partial<MachinesOptions> = {},
): Promise<Result> {
  const machines = newMachines(options);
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
