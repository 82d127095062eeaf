import { EnvhopError } from '../../base/error.ts';

/** Stands in a word for text that only running the command would tell. It survives being parsed again. */
export const UNKNOWN = '\uE000';

export const isKnown = (word: string): boolean => !word.includes(UNKNOWN);

/** One client, such as ssh, on the way to another machine or container. */
export interface RouteStep {
  /** The hop that goes the same way, if there is one. It is not checked. */
  readonly hop?: string;
  /** An option that the hop does not carry, so that the user's configuration has to. */
  readonly needs?: string;
  /** The container ends with the command, and was made from this image. */
  readonly image?: string;
}

/** One program that the text would start. A wrapper comes first, then what it wraps. */
export interface Command {
  readonly kind: 'command';
  /** The program's name, without its folder. */
  readonly program: string;
  readonly args: readonly string[];
  /** The clients that lead to it, outermost first. */
  readonly route: readonly RouteStep[];
  readonly cwd: string;
  /** The variables that the text itself gave it. */
  readonly environment: ReadonlyMap<string, string>;
  /** The conditional parts that it is inside. It runs whenever a command does whose `block` starts with this one. */
  readonly block: string;
  /** It is inside a substitution, so what it prints may become an argument. */
  readonly captured: boolean;
  /** The reader may fill in what it prints. */
  output?: string;
  /** The reader may fill in shell text that the program runs with `args` as `$1` and so on, as a git alias does. */
  runs?: { readonly script: string; readonly args: readonly string[]; readonly cwd: string };
}

/** A file that a shell would run. */
export interface ScriptFile {
  readonly kind: 'script';
  readonly path: string;
  readonly route: readonly RouteStep[];
  /** The reader may fill in the content, which is then followed. */
  text?: string;
  /** The reader may say that it does not mind if the content is unreadable. */
  lenient?: boolean;
}

/** The reader answers an event before it asks for the next, so it is free to wait in between. */
export type Walk<Result> = Generator<Command | ScriptFile, Result>;

/** What flows through a pipe: text, or a file that is read only if a shell runs it. */
export type Stream = string | { readonly file: string };

export const textOf = (stream: Stream): string => (typeof stream === 'string' ? stream : UNKNOWN);

/** The text is not shell syntax, or is past a limit. */
export class UnreadableError extends EnvhopError {
  override readonly name = 'UnreadableError';

  constructor(message: string) {
    super('invalid-input', message);
  }
}
