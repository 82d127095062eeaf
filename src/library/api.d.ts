// All that `import … from 'envhop'` offers. docs/library.md is its manual.
/// <reference types="node" />
/// <reference lib="esnext.disposable" />
import type { Readable, Writable } from 'node:stream';

/** Connects to a target, such as `ssh:gpu1>docker:app`, `local` or a short name. */
export declare function connect(target: string, options?: ConnectOptions): Promise<Connection>;

export interface Abortable {
  /** Rejects the call with the code `cancelled`, or `timed-out` for an `AbortSignal.timeout`. */
  readonly signal?: AbortSignal | undefined;
}

export interface ConnectOptions extends Abortable {
  /** Where commands and relative paths start. By default the `cwd` of `config.toml`, or else where a login lands. */
  readonly cwd?: string | undefined;
  /** `false` leaves out the `setup` that `config.toml` has for the target. */
  readonly setup?: boolean | undefined;
  /** Gets what the command line would print on stderr, such as a problem with the login environment. */
  readonly onNote?: ((message: string) => void) | undefined;
}

/** A path may be absolute, start with `~/`, or be relative to `cwd`. */
export interface Connection extends AsyncDisposable {
  /** The whole id, also if a short name was given. */
  readonly target: string;
  /** An absolute path in the target. */
  readonly cwd: string;
  /** Runs a command to its end, and collects its output. A non-zero exit is a result, and no error. */
  run(command: Command, options?: RunOptions): Promise<RunResult>;
  /** Starts a command whose input and output are streams. */
  spawn(command: Command, options?: CommandOptions): Promise<Process>;
  readFile(path: string, options?: ReadOptions): Promise<Buffer>;
  /** Creates or replaces a file, whole or not at all, and makes any missing folders. */
  writeFile(path: string, content: string | Uint8Array, options?: Abortable): Promise<void>;
  /** Starts a command that goes on after this connection and this process have ended. */
  startJob(command: Command, options?: CommandOptions): Promise<Job>;
  /** Finds a job in this target, whichever process started it. */
  job(id: string): Promise<Job>;
  /** The target's detached jobs, such as those of `startJob`: oldest first, with those that have ended. */
  jobs(): Promise<Job[]>;
  /** Makes a port on the target's loopback reachable on this machine's. */
  forward(port: number, options?: ForwardOptions): Promise<Forward>;
  /** Makes a folder in the target a copy of a local project. Later pushes send only changes. */
  push(options?: PushOptions): Promise<SyncResult>;
  /** Brings the changes made in that copy home. A conflict is a result, and no error. */
  pull(options?: PullOptions): Promise<SyncResult>;
  /** Creates a container, pod or allocation in the target, and connects to it. Its `close` pulls, and then removes it. */
  lease(options: LeaseOptions): Promise<Connection>;
  /** Ends its commands, forwards and leases, but not its jobs. It is safe to call again. */
  close(): Promise<void>;
}

/** A program with its arguments, which arrive as they are; or one line for the target's shell. */
export type Command = readonly string[] | string;

export interface CommandOptions extends Abortable {
  readonly cwd?: string | undefined;
  /** Set on top of the target's login environment. One that is `undefined` is not set. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
}

export interface RunOptions extends CommandOptions {
  /** Its stdin, which is otherwise empty. */
  readonly input?: string | Uint8Array | undefined;
  /** More than this on stdout and stderr together ends the command, with the code `over-limit`. By default 32 MB. */
  readonly maxBytes?: number | undefined;
}

export interface RunResult {
  /** As UTF-8. `spawn` gives bytes. */
  readonly stdout: string;
  readonly stderr: string;
  /** 128 plus the signal, if one ended it. */
  readonly exitCode: number;
}

/** A command waits when a megabyte of its stdout or stderr is unread. */
export interface Process {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Returns its exit code. Rejects if it was aborted, or if its link was lost. */
  wait(): Promise<number>;
}

export interface ReadOptions extends Abortable {
  /** A larger file is an error with the code `over-limit`. By default 32 MB. */
  readonly maxBytes?: number | undefined;
}

export interface Job {
  /** As `envhop jobs` shows it. */
  readonly id: string;
  readonly command: string;
  /** Returns its exit code, or `undefined` while it runs. */
  poll(): Promise<number | undefined>;
  /** Returns its exit code. An abort ends only the waiting. */
  wait(options?: Abortable): Promise<number>;
  /** Returns the end of its stdout and stderr, as UTF-8. By default 8,192 bytes, and at most 32 MB. */
  tail(bytes?: number): Promise<string>;
  /** Ends it, with all that it started. */
  end(): Promise<void>;
}

export interface ForwardOptions {
  /** The port to listen on. By default the same number if that is free, and else another. */
  readonly listenOn?: number | undefined;
  /** Listens in the target, and leads to this machine. */
  readonly reverse?: boolean | undefined;
}

export interface Forward extends AsyncDisposable {
  /** The port that it listens on. */
  readonly port: number;
  /** `http://localhost:PORT` */
  readonly url: string;
  close(): Promise<void>;
}

export interface PushOptions extends Abortable {
  /** A folder in the project on this machine. By default the current one. */
  readonly project?: string | undefined;
  /** The copy's folder in the target. By default one that is stable for the project. */
  readonly folder?: string | undefined;
  /** Only says what would change. */
  readonly dryRun?: boolean | undefined;
}

export interface PullOptions extends PushOptions {
  /** Takes held files too, and any number of deletions. */
  readonly force?: boolean | undefined;
  /** Paths, as in `conflicts`, to settle with this machine's version. */
  readonly ours?: readonly string[] | undefined;
  /** The same, with the copy's version. */
  readonly theirs?: readonly string[] | undefined;
}

export interface SyncResult {
  /** False where `envhop push` or `envhop pull` would exit with 1. The last three fields say why. */
  readonly ok: boolean;
  /** The copy's absolute path in the target. */
  readonly folder: string;
  readonly sent: readonly FileChange[];
  readonly cameHome: readonly FileChange[];
  /** What else there is to know, such as commits that could not come home. */
  readonly notes: readonly string[];
  /** Both versions are kept. */
  readonly conflicts: readonly FileProblem[];
  /** Files that could run code on this machine, and so come home only with `force`. */
  readonly held: readonly FileProblem[];
  /** Why nothing came home. */
  readonly refusal: string | undefined;
}

export interface FileChange {
  /** From the project's root. */
  readonly path: string;
  readonly change: 'added' | 'changed' | 'deleted' | 'merged';
}

export interface FileProblem {
  readonly path: string;
  readonly reason: string;
}

/** As the flags of `envhop new`. */
export interface LeaseOptions extends Abortable {
  readonly image?: string | undefined;
  readonly template?: string | undefined;
  readonly engine?: string | undefined;
  readonly gpus?: string | number | undefined;
  readonly cpus?: string | number | undefined;
  readonly memory?: string | undefined;
  readonly mounts?: readonly string[] | undefined;
  readonly network?: string | undefined;
  readonly namespace?: string | undefined;
  readonly partition?: string | undefined;
  readonly flags?: readonly string[] | undefined;
  /** Such as `2h`. It ends then, whatever runs there. */
  readonly ttl?: string | undefined;
  readonly idle?: string | undefined;
  /** Its `close` only disconnects, and the lease lasts until a limit or `envhop rm`. */
  readonly keep?: boolean | undefined;
}

/** Every call fails with one of these. Its message says what happened, and what to do next. */
export declare class EnvhopError extends Error {
  constructor(code: ErrorCode, message: string, options?: { readonly cause?: unknown });
  readonly code: ErrorCode;
  /** The same call may succeed later. After `link-lost` it may also have taken effect already. */
  get retryable(): boolean;
}

/** A later release may add codes. */
export type ErrorCode =
  | 'bad-reply'
  | 'busy'
  | 'cancelled'
  | 'conflict'
  | 'declined'
  | 'denied'
  | 'download-failed'
  | 'failed'
  | 'hop-refused'
  | 'invalid-input'
  | 'invalid-settings'
  | 'job-lost'
  | 'link-lost'
  | 'missing-program'
  | 'no-permission'
  | 'no-space'
  | 'not-found'
  | 'not-granted'
  | 'not-listening'
  | 'over-limit'
  | 'refused'
  | 'replaced'
  | 'timed-out'
  | 'unreachable'
  | 'unreadable-state'
  | 'unsupported'
  | 'usage'
  | 'wrong-kind';
