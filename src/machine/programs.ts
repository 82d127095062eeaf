import type { Readable, Writable } from 'node:stream';
import type { Reader } from '../base/reader.ts';
import type { ScriptCall } from '../base/script.ts';
import type { HopKind } from '../hops/hop.ts';
import type { Target } from '../hops/target.ts';

/** A program with its arguments, each of which arrives as it is. Only `machine/` itself has scripts to give. */
export type Command = readonly string[] | ScriptCall;

/** For an argv. A script sees to these itself. */
export interface CommandOptions {
  /** By default, where the target's last hop lands. */
  readonly cwd?: string;
  /** A folder to search for programs after those on PATH. */
  readonly programsFolder?: string;
  /** Variables to add. They travel on the link, and so are in no process's arguments. */
  readonly env?: Readonly<Record<string, string>>;
}

export interface ProgramOperations {
  /** Runs a quick command with no input, in one round trip. The link does nothing else meanwhile. */
  run(command: Command, options?: CommandOptions): Promise<Result>;
  /** Runs a command that may take long or print much, on streams of its own. */
  runLong(command: Command, options?: LongOptions): Promise<Result>;
  /** Starts a command on streams of its own. Unlike a job, it is lost with its link. */
  spawn(command: Command, options?: CommandOptions): Promise<Process>;
  /** Starts a program on a new terminal, whose keys and screen are its stdin and stdout. */
  spawnOnTerminal(argv: readonly string[], options: TerminalOptions): Promise<TerminalProcess>;
  /** Prepares a command to run on this process's terminal. It gets SIGHUP when that closes, in a container too. */
  prepareTerminal(command: Command, options?: CommandOptions): Promise<TerminalCommand>;
  /** Returns the argv that, run in the parent machine, runs `argv` in this one. Only for a hop on the same machine. */
  argvFromParent(argv: readonly string[]): Promise<string[]>;
  /** Returns a program's path, if it is on PATH. */
  findProgram(name: string): Promise<string | undefined>;
  /** Lists what could be entered from here, such as running containers. Kinds with nothing to say are left out. */
  listCandidates(kinds?: readonly HopKind[], seconds?: number): Promise<Candidates[]>;
}

export interface LongOptions extends CommandOptions {
  readonly input?: string | Buffer;
  /** More output than this is an error. By default 16 MB. */
  readonly maxBytes?: number;
  /** Ends the command, and rejects. */
  readonly signal?: AbortSignal;
}

export interface Result {
  readonly status: number;
  readonly stdout: Buffer;
  /** From `runLong`, its last few kilobytes. */
  readonly stderr: string;
}

/** A running command. Both of its outputs must be read. */
export interface Process {
  readonly stdin: Writable;
  readonly stdout: Reader;
  readonly stderr: Readable;
  /** The exit status, as the target saw it. Rejects if the link ended first. */
  readonly status: Promise<number>;
  /** Signals the command and all that it started. */
  kill(signal: NodeJS.Signals): Promise<void>;
  /** Sends SIGHUP to those of its processes that still print to its stdout. In a container, no pipe would break. */
  hangUp(): Promise<void>;
  /** Lets go of its streams. The command sees its input end. */
  destroy(): void;
}

export interface TerminalSize {
  readonly rows: number;
  readonly columns: number;
}

export interface TerminalOptions extends Pick<CommandOptions, 'env'>, TerminalSize {
  /** The value of TERM. */
  readonly type: string;
}

export interface TerminalProcess extends Process {
  resize(size: TerminalSize): Promise<void>;
}

export interface TerminalCommand {
  /** To run here, on a terminal. Each hop's client passes on keys and size. */
  readonly argv: readonly string[];
  /** The command's own exit status once that has ended, if the target could keep it. */
  status(): Promise<number | undefined>;
}

export interface Candidates {
  readonly kind: string;
  readonly found: readonly { readonly target: Target; readonly note: string }[];
  /** Why there is no list. */
  readonly problem?: string;
}
