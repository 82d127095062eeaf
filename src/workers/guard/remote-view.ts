import { readSettings } from '../../config/settings.ts';
import { parseTarget } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { Machines } from '../../machine/machines.ts';
import { UNKNOWN } from '../../policy/shell/events.ts';
import { type GuardView, MAX_SCRIPT_BYTES } from './view.ts';

const READ = `[ -f "$1" ] && [ "$(wc -c <"$1")" -le ${MAX_SCRIPT_BYTES} ] && cat "$1"`;

/** Reads over a link. If the link fails so does the call, and the guard denies. */
export function viewOf(machine: Machine): GuardView {
  const output = async (script: string, args: readonly string[]) => {
    const { status, stdout } = await machine.link.run(script, args);
    return status === 0 ? new TextDecoder().decode(stdout) : undefined;
  };
  return { home: UNKNOWN, git: (args) => output('git "$@"', args), read: (path) => output(READ, [path]) };
}

/** For a guard that is a process of its own. */
export async function machineFor(target: string): Promise<GuardView & { close(): Promise<void> }> {
  const machines = new Machines(readSettings());
  return { ...viewOf(machines.to(parseTarget(target))), close: () => machines.close() };
}
