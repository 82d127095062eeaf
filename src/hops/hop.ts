import { type ScriptCall, scriptArgv } from '../base/script.ts';
import type { Creator } from './creation.ts';
import LAND from './scripts/land.sh';

/** One step toward a target. Hops only describe commands; `link/` runs them. */
export interface Hop {
  /** `kind:name`, in its one spelling. */
  readonly id: string;
  /** The user's own program that takes this hop. */
  readonly client: string;
  /** The far side shares this side's machine, so bytes cross it without touching a network. */
  readonly sameMachine: boolean;
  /** Present if its client logs in, and can share one connection among streams. */
  readonly connections?: SharedConnections;
  /** It lands in an account, whose login files set up a person's shell. */
  readonly entersAccount?: boolean;
  /** Its client can give the far side a terminal without having one itself. */
  readonly makesTerminal?: boolean;
  /** Its connection holds a small write back until the one before is acknowledged, which takes 40 ms of silence. */
  readonly delaysWrites?: boolean;
  /** Names what ends every process that was started through it when its client goes, so that no job outlives the link. */
  readonly endsJobs?: string;
  /** Matches a line that its client adds to stderr when the far side is taken away. */
  readonly disconnectMessage?: RegExp;
  /** Returns the argv that runs `inner` on the far side. */
  wrap(inner: readonly string[], options: WrapOptions): string[];
  /** Reads what the hop's client printed when it failed. */
  explain(output: string): Explanation | undefined;
  readonly lookUp?: LookUp;
  /** Present if it enters a lease. A link runs this there every few seconds, so that the lease is not idle. */
  readonly heartbeat?: ScriptCall;
  /** Present if its client can reach a port on the far side's loopback with no program there. */
  readonly portForward?: PortForward;
}

export interface PortForward {
  /** Listens on a free port of the near side's 127.0.0.1, which leads to `port`, until it is ended. */
  argv(port: number): string[];
  /** Matches what it prints once it listens. The first group is its port. */
  readonly listening: RegExp;
}

export interface WrapOptions {
  readonly connectSeconds: number;
  /** The far side gets a terminal, which rewrites bytes and merges stderr into stdout. */
  readonly terminal?: boolean;
  /** The client may ask the person for a password or about a host key. */
  readonly mayPrompt?: boolean;
  /** The client makes the port forwards of the user's own settings. */
  readonly forwards?: boolean;
  readonly connection?: ConnectionUse;
}

/** What a client does with a socket on the near side, through which streams share one connection. */
export type ConnectionUse = { readonly socket: string } & (
  | { readonly use: 'open' } // It logs in, and the connection ends with its last stream.
  | { readonly use: 'hold' } // It logs in and runs nothing, and the connection ends when the client is ended.
  | { readonly use: 'keep'; readonly seconds: number } // It logs in, and the connection outlives its last stream.
  | { readonly use: 'share' } // It uses the connection that is there. Unless it is for a terminal, it never logs in.
);

export interface SharedConnections {
  /** Where the user's own connection listens, if their settings make one. */
  readonly usersSocket: string | undefined;
  /** How long their settings let the client try to connect. */
  readonly connectSeconds: number | undefined;
  readonly hasForwards: boolean;
  /** Another program makes the connection, and may have a login of its own. */
  readonly isProxied: boolean;
  /** Changes with any of their settings for this hop. */
  settingsDigest(): string;
  /** Reads what the client printed: whether the server allows no more streams on this connection. */
  isFull(output: string): boolean;
  /** An argv that writes `probeAnswer` to stderr, or ends, as soon as the server answers over this connection. */
  probe(socket: string): string[];
  readonly probeAnswer: string;
  /** The argv that ends a connection that was kept. */
  close(socket: string): string[];
}

export interface Explanation {
  readonly cause: string;
  readonly advice: string;
  /** It may pass by itself, as a network that is down does. A refused login is never tried again unasked. */
  readonly mayPass?: boolean;
  /** The far side has ended for good, and its home folder is the near side's too. */
  readonly leavesHome?: boolean;
}

/** Asks the near side what the hop's name means now. */
export interface LookUp {
  readonly argv: readonly string[];
  /** The hop cannot be taken by its name alone, so nothing is dialled before the answer is in. */
  readonly first: boolean;
  /** If it fails the hop is taken all the same, and the client then says what is wrong. */
  readonly optional?: boolean;
  /** Its meanings may hold pins. */
  readonly pins?: boolean;
  read(output: string): Meaning | Explanation;
}

export interface Meaning {
  /** Changes when the thing is replaced. */
  readonly identity: string;
  /** A hop that reaches this very thing, whatever the name comes to mean. */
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
  /** Present if envhop can create one. */
  readonly creator?: Creator;
}

/** Asks the near side what could be entered. */
export interface Listing {
  /** Where this program is missing, there is nothing to list. */
  readonly needs: string;
  /** Prints one line per candidate: its name and any notes, with `|` between. */
  readonly argv: readonly string[];
  /** Turns rows of other fields into those. */
  read?(rows: readonly string[][]): string[][];
}

export type Known = readonly (readonly [pattern: RegExp, cause: string, advice: string, mayPass?: boolean])[];

export const MAY_PASS = true;

/** Picks the first explanation whose pattern the output matches. */
export function firstMatch(output: string, known: Known): Explanation | undefined {
  const match = known.find(([pattern]) => pattern.test(output));
  return match && { cause: match[1], advice: match[2], mayPass: match[3] };
}

export const NO_SHELL = [
  'it has no `sh`',
  'envhop needs a POSIX shell there; use an image or account that has one.',
] as const;

/** Splits what a look-up or a listing printed into lines, and those into fields. */
export const rowsOf = (output: string): string[][] =>
  output.split('\n').flatMap((line) => (line.includes('|') ? [line.split('|')] : []));

/** Runs `inner` in `folder`, or else in the home folder. */
export const landingIn = (folder: string, inner: readonly string[]): string[] => scriptArgv(LAND, folder, ...inner);
