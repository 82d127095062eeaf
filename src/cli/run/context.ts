import type { Progress } from '../../machine/copy.ts';
import type { Machines } from '../../machine/machines.ts';
import type { Problem } from '../../workspace/copies.ts';
import type { Interrupts } from './interrupts.ts';

/** What a run needs of the command line around it. */
export interface RunContext {
  readonly machines: Machines;
  readonly interrupts: Interrupts;
  /** How long to wait for a lost link. */
  readonly patienceSeconds: number;
  /** Tells the person, on stderr. */
  say(message: string): void;
  onProgress?(progress: Progress): void;
  confirmHeld?(held: readonly Problem[]): Promise<boolean>;
}

/** How a run ended. */
export interface Outcome {
  /** envhop's own exit code. */
  readonly status: number;
  /** The command's, if it is known to have ended. */
  readonly exit?: number | undefined;
  readonly seconds?: number | undefined;
  /** How many files came home by the pull, and how many artifacts there are. */
  readonly changes?: number;
  readonly artifacts?: number;
  /** What went wrong apart from the command, in a few words. */
  readonly problem?: string | undefined;
}
