import { posix } from 'node:path';
import { stateFolder } from '../base/folders.ts';
import { isLocal } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import { findStateFolder } from '../machine/stores.ts';

/** The machine whose Docker engine runs sandboxes, and whose disk holds their stores. */
export interface Host {
  readonly machine: Machine;
  /** envhop's state folder there. */
  readonly state: string;
  /** Holds one folder per sandbox. */
  readonly root: string;
}

export async function openHost(machine: Machine): Promise<Host> {
  const { cwd } = (await machine.open()).facts;
  const named = isLocal(machine.target) ? stateFolder() : await findStateFolder(machine);
  const state = posix.resolve(cwd, named);
  return { machine, state, root: `${state}/sandboxes` };
}
