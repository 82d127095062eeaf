import { readSettings } from '../../config/settings.ts';
import { parseTarget } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { Machines } from '../../machine/machines.ts';
import { readSmallFile } from '../../machine/text-files.ts';
import { UNKNOWN } from '../../policy/shell/events.ts';
import { type GuardView, MAX_SCRIPT_BYTES } from './view.ts';

/** Reads over a link. If the link fails so does the call, and the guard denies. */
export const viewOf = (machine: Machine): GuardView => ({
  home: UNKNOWN,
  async git(args) {
    const { status, stdout } = await machine.run(['git', ...args]);
    return status === 0 ? new TextDecoder().decode(stdout) : undefined;
  },
  async read(path) {
    const bytes = await readSmallFile(machine, path, MAX_SCRIPT_BYTES);
    return bytes && new TextDecoder().decode(bytes);
  },
});

/** For a guard that is a process of its own. */
export async function machineFor(target: string): Promise<GuardView & { close(): Promise<void> }> {
  const machines = new Machines(readSettings());
  return { ...viewOf(machines.to(parseTarget(target))), close: () => machines.close() };
}
