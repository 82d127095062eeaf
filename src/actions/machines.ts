import { isatty } from 'node:tty';
import { readSettings } from '../config/settings.ts';
import { Machines, type MachinesOptions } from '../machine/machines.ts';
import { isAgent } from '../policy/agent.ts';

/** With the person's settings. A login asks its questions on this process's terminal. */
export function newMachines(options: Partial<MachinesOptions> = {}): Machines {
  // An agent's terminal is read and written by its model, so nothing is asked there.
  const mayPrompt = !isAgent() && [0, 1, 2].some((descriptor) => isatty(descriptor));
  return new Machines({ ...readSettings(), mayPrompt, ...options });
}
