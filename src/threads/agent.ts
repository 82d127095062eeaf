import type { Target } from '../hops/target.ts';
import type { LeasePlan } from '../leases/plan.ts';
import type { JobLocation, JobSpec } from '../machine/jobs.ts';
import type { Facts, Machine, OpenMachine } from '../machine/machine.ts';
import type { Answer } from '../policy/consent.ts';
import type { ThreadStatus } from './control-protocol.ts';
import type { Followed, RunningCommand } from './jobs/known-job.ts';
import type { Place } from './place.ts';
import type { Thread } from './thread.ts';

/** Puts questions to the person. An answer is missing if nobody saw its question. */
export type Ask = (questions: readonly string[], options?: AskOptions) => Promise<(Answer | undefined)[]>;

export interface AskOptions {
  /** The person is not offered to say for how long. */
  readonly isYesOrNo?: boolean;
  /** The client may decline a question by itself, so only a no that was chosen in it counts as an answer. */
  readonly needsChosenNo?: boolean;
  /** Something more that the person may agree to along with entering a target. */
  readonly offer?: { readonly title: string; accept(answer: Answer): void };
}

export interface CreationQuestion {
  readonly plan: LeasePlan;
  /** Sentences to add, such as what will be sent there. */
  readonly details: readonly string[];
  /** True once a grant has made an answer needless. */
  isSettled(): boolean;
}

/** Shows the person how something slow is getting on. */
export interface Display {
  readonly show: (text: string) => void;
  end(): void;
}

/** Thrown by an `Ask` whose client sends the call again, with the answers. The call has not failed. */
export class AnswersPending extends Error {
  constructor() {
    super('The person has to be asked first.');
  }
}

/** A thread's target, as the model is told of it. */
export interface Description {
  readonly facts: Facts;
  /** What runs its commands. */
  readonly shell: string;
  readonly lines: readonly string[];
}

/** Shell text that envhop itself is about to run for a thread. */
export interface CommandRequest {
  /** The thread's place in that target, which says what a sandbox lets it write. */
  readonly place: Place;
  readonly machine: Machine;
  readonly line: string;
  readonly cwd: string;
  /** An `earlier setup` is the model's, from before a resume: no call of this run holds its text. */
  readonly purpose: 'command' | 'job' | 'setup' | 'earlier setup' | 'configured setup';
  /** Why the model wants it to run outside the sandbox. */
  readonly escalation?: string;
  readonly ask?: Ask;
}

/** How a permitted command is to run. `decision` is for the audit log. */
export type Permitted = Pick<JobSpec, 'sandboxer' | 'inherits' | 'env'> & { readonly decision?: string };

/** All that the entry check, the switch and the reports need to know of one kind of agent. */
export interface Agent<T extends Thread> {
  /** The tools that follow a switch, as the model knows them. */
  readonly movedTools: string;
  entryQuestion(thread: T, target: Target): string;
  /** For an agent whose no to that question may not be the person's: the error to give for it. */
  declinedEntry?(target: Target): Error;
  declinedCreation?(host: Target): Error;
  /** For an agent that asks by itself, and not through the call that needs the answer. */
  askFor?(thread: T): Ask | undefined;
  /** For one that can also take a question back once `isSettled`, so that no question has to wait for another. */
  askToEnter?(thread: T, question: { text: string; target: Target; isSettled(): boolean }): Promise<Answer | undefined>;
  askToCreate?(thread: T, question: CreationQuestion): Promise<Answer | undefined>;
  /** Where the thread starts in `local`, if that is not envhop's own folder. */
  localFolder?(thread: T): string;
  /** For an agent that keeps its own connection to a target: waits out a short outage, and returns that connection. */
  connectionTo?(target: Target): Promise<OpenMachine | undefined>;
  isReconnecting?(target: Target): boolean;
  /** Makes ready what the agent's own tools need in a target. Runs before a switch takes effect, and before each call. */
  connect?(thread: T, target: Target): Promise<void>;
  /** Points the agent's own tools at the thread's place. If it fails, the switch is undone. */
  follow?(thread: T): Promise<void>;
  /** Its own shell runs the commands in `local`, where no setup could reach them. */
  readonly hasLocalShell?: boolean;
  /** Applies the agent's rules, approvals and sandbox, as far as the call that asks has not passed them. Throws to refuse. */
  permitCommand?(thread: T, request: CommandRequest): Promise<Permitted>;
  /** For an agent whose own runtime starts commands in targets, which are then no jobs of envhop's. */
  runningCommands?(): RunningCommand[];
  /** Takes up one of those, which an earlier run has kept. */
  keptCommand?(machine: Machine, location: JobLocation, masked: readonly string[]): Followed;
  /** Shows the person a short message. */
  tell(thread: T, message: string): void;
  /** For an agent that cannot show a message at once: this one is no longer true. */
  withdraw?(message: string): void;
  /** For an agent that shows progress by itself, and not through the call that is waiting. */
  progress?(thread: T, target: Target): Display;
  /** It draws no screen, so a long wait can be shown on stderr. */
  readonly isBatch?: boolean;
  /** Whether the thread's mode forbids it to change files on this machine. */
  isReadOnly?(thread: T): boolean;
  /** For an agent whose rules forbid reading some files: returns a test for a path, which is truthy for those. */
  unreadableFiles?(thread: T, target: Target, home: string): (path: string) => unknown;
  /** What else to say of a switch that has taken effect. */
  notesOnSwitch?(thread: T, from: Place): Promise<string[]>;
  /** Throws, with the reason, if the target is not connected. */
  describe(thread: T): Promise<Description>;
  statusOf(thread: T): ThreadStatus;
}
