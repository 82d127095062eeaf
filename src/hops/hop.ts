/** One step toward a target. Hops only describe commands; `link/` runs them. */
export interface Hop {
  /** `kind:name`, in its one spelling. */
  readonly id: string;
  /** The user's own program that takes this hop. */
  readonly client: string;
  /** The far side shares this side's machine, so bytes cross it without touching a network. */
  readonly sameMachine: boolean;
  /** Its client may ask for a password, and can share one connection among streams. */
  readonly logsIn?: boolean;
  /** It lands in an account, whose login files set up a person's shell. */
  readonly entersAccount?: boolean;
  /** Its client can give the far side a terminal without having one itself. */
  readonly makesTerminal?: boolean;
  /** Its connection holds a small write back until the one before is acknowledged, which takes 40 ms of silence. */
  readonly delaysWrites?: boolean;
  /** Names what ends every process that was started through it when its client goes, so that no job outlives the link. */
  readonly endsJobs?: string;
  /** Matches a line that its client adds to stderr when the far side is taken away. */
  readonly partingWords?: RegExp;
  /** Returns the argv that runs `inner` on the far side. */
  wrap(inner: readonly string[], options: WrapOptions): string[];
  /** Reads what the hop's client printed when it failed. */
  explain(output: string): Explanation | undefined;
  readonly lookUp?: LookUp;
}

export interface WrapOptions {
  readonly connectSeconds: number;
  /** The far side gets a terminal, which rewrites bytes and merges stderr into stdout. */
  readonly terminal?: boolean;
  /** The client may ask the person for a password or about a host key. */
  readonly mayPrompt?: boolean;
  /** A socket on the near side through which streams share one connection, and whether this one opens it. */
  readonly sharing?: { readonly socket: string; readonly owner: boolean };
}

export interface Explanation {
  readonly cause: string;
  readonly advice: string;
  /** It may pass by itself, as a network that is down does. A refused login is never tried again unasked. */
  readonly mayPass?: boolean;
}

/** Asks the near side what the hop's name means now. */
export interface LookUp {
  readonly argv: readonly string[];
  /** The client could take the name for something else, so nothing is dialled before the answer is in. */
  readonly first: boolean;
  /** Its meanings may hold pins. */
  readonly pins?: boolean;
  read(output: string): Meaning | Explanation;
}

export interface Meaning {
  /** Changes when the thing is replaced. */
  readonly identity: string;
  /** A hop that reaches this very thing, whatever the name comes to mean. Only for a look-up that comes first. */
  readonly hop?: Hop;
  /** The thing, in words. A grant that spells this hop out holds only while they stay the same. */
  readonly pin?: string;
  /** What part of the name leaves to a setting, such as the cluster. A grant with a `*` is held to that too. */
  readonly setting?: { readonly name: string; readonly pin: string };
}

export interface HopKind {
  readonly kind: string;
  /** Throws an `EnvhopError` for a name that cannot be one of this kind. */
  parse(name: string): Hop;
  /** A valid name. */
  readonly example: string;
  readonly listing?: Listing;
}

/** Asks the near side what could be entered. */
export interface Listing {
  /** Where this program is missing, there is nothing to list. */
  readonly needs: string;
  /** Prints one line per candidate: its name and any notes, with `|` between. */
  readonly script: string;
  /** Turns rows of other fields into those. */
  read?(rows: readonly string[][]): string[][];
}

export type Known = readonly (readonly [pattern: RegExp, cause: string, advice: string])[];

/** Picks the first explanation whose pattern the output matches. */
export function firstMatch(output: string, known: Known): Explanation | undefined {
  const match = known.find(([pattern]) => pattern.test(output));
  return match && { cause: match[1], advice: match[2] };
}

export const NO_SHELL = [
  'it has no `sh`',
  'envhop needs a POSIX shell there; use an image or account that has one.',
] as const;

/** Splits what a look-up or a listing printed into lines, and those into fields. */
export const rowsOf = (output: string): string[][] =>
  output.split('\n').flatMap((line) => (line.includes('|') ? [line.split('|')] : []));

const LAND = '{ [ -n "$0" ] && cd "$0" || cd "$HOME" || cd /; } 2>/dev/null; exec "$@"';

/** Runs `inner` in `folder`, or else in the home folder. */
export const landingIn = (folder: string, inner: readonly string[]): string[] => ['sh', '-c', LAND, folder, ...inner];
