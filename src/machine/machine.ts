// The typed interface to a target. Everything above `machine/` reaches a target through it, and writes no shell text.
import type { EnvhopError } from '../base/error.ts';
import type { Pin } from '../hops/pin.ts';
import type { Target } from '../hops/target.ts';
import type { Facts } from '../link/facts.ts';
import type { FileOperations } from './files.ts';
import type { JobOperations } from './jobs.ts';
import type { PortOperations } from './ports.ts';
import type { ProgramOperations } from './programs.ts';

export { HopError, LinkLostError } from '../link/errors.ts';
export type { Facts };

/** One target, over one link. It connects at first need. Once its link has failed it stays failed, and `Machines` makes another. */
export interface Machine extends ProgramOperations, FileOperations, JobOperations, PortOperations {
  readonly target: Target;
  /** Where the last hop is taken from. Only `local` has none. */
  readonly parent: Machine | undefined;
  /** Why it is of no more use. */
  readonly failure: EnvhopError | undefined;
  /** Its link is open, so using it needs no login. */
  readonly isConnected: boolean;
  open(): Promise<OpenMachine>;
  /** One round trip. */
  ping(): Promise<void>;
  /** Closes the link. Jobs go on. */
  close(): Promise<void>;
}

/** What is known of a target once its link is open. */
export interface OpenMachine {
  readonly facts: Facts;
  /** Changes when something that a hop names is replaced, such as a container. */
  readonly identity: string;
  readonly pins: readonly Pin[];
  /** What the person should know about the way there, each as a sentence or two. */
  readonly notes: readonly string[];
  /** Settles with the reason when the link is gone. */
  readonly lost: Promise<EnvhopError>;
}
