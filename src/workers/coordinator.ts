import type { LeaseRequest } from '../leases/plan.ts';
import type { Lease } from '../leases/records.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import type { Rules } from './formats/rules.ts';
import type { Project } from './project.ts';

/** What every action on a worker is given. */
export interface Coordinator {
  readonly project: Project;
  /** With the worker's own base as the integration branch. */
  readonly rules: Rules;
  readonly machines: Machines;
  /** Returns the target's machine, if whoever runs this command may use it. */
  machineFor(target: string): Promise<Machine>;
  /** Likewise, only if they may. */
  createLease(host: string, request: LeaseRequest): Promise<Lease>;
  /** For the person, on stderr. */
  tell(note: string): void;
}
