import type { Target } from '../../hops/target.ts';

/** What a login has to say to the person. */
export interface Notice {
  /** The id of the target whose last hop speaks. */
  readonly target: string;
  /** Safe to print. */
  readonly text: string;
  /** envhop's own advice, to show once above the text. */
  readonly hint?: string;
}

export interface Question extends Notice {
  /** The answer is no secret, so it shows as it is typed. */
  readonly echo: boolean;
}

/** The person's attention, for all of one login. */
export interface Prompter {
  /** Returns `undefined` if they decline, or do not answer in time. */
  ask(question: Question): Promise<string | undefined>;
  /** Absent if there is no way to show something that needs no answer, nor for them to give up waiting. */
  tell?(notice: Notice): void;
  /** They have given up while no question was open. */
  readonly hasGivenUp?: boolean;
  end(): void;
}

/** Finds the person. If they cannot be asked now, it says what they can do instead. */
export type Person = (target: Target) => Promise<Prompter | { readonly advice: string }>;

/** Well past the two minutes after which sshd gives up on a login by default. */
export const ANSWER_MS = 600_000;
