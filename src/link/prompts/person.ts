import type { Target } from '../../hops/target.ts';

export interface Question {
  /** The id of the target whose last hop asks. */
  readonly target: string;
  /** Safe to print. */
  readonly text: string;
  /** The answer is no secret, so it shows as it is typed. */
  readonly echo: boolean;
}

/** The person's attention, for all the questions of one connection. */
export interface Interview {
  /** Returns `undefined` if they decline, or do not answer in time. */
  ask(question: Question): Promise<string | undefined>;
  end(): void;
}

/** Finds the person. If they cannot be asked now, it says what they can do instead. */
export type Person = (target: Target) => Promise<Interview | { readonly advice: string }>;

/** As long as sshd waits for a login, by default. */
export const ANSWER_MS = 120_000;
