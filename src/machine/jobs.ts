// A job is a command that runs in a target apart from any link. Its output is read by offset, so none is read twice.
import type { Target } from '../hops/target.ts';

/** The first file of a job's output holds at least this much, and stays. */
export const KEPT_HEAD_BYTES = 8 << 20;

export interface JobOperations {
  /** Starts over this very link, so that a command never follows a name to something that has replaced it. */
  startJob(spec: CommandSpec, signal?: AbortSignal): Promise<Job>;
  /** Does ahead what the next job would wait for, which includes capturing a login environment that is out of date. */
  prepareJobs(options?: Pick<JobSpec, 'skipLogin'>): Promise<void>;
  /** Runs a job that does nothing, and says why if that fails. */
  checkJobs(): Promise<void>;
  /** Captured at first need, once for each link. */
  loginEnvironment(): Promise<LoginEnvironment>;
  /** Finds the jobs there, whichever envhop started them. */
  listJobs(): Promise<{ spools: string[]; jobs: ListedJob[] }>;
  /** Takes up a job that was listed. Nothing announces its end, so following it polls. */
  jobAt(listed: JobLocation & Partial<Pick<ListedJob, 'isServer' | 'inner'>> & Pick<JobSpec, 'masked'>): Job;
}

/** A program, which gets the login's variables; or a line for the target's shell, which gets its functions too. */
export type JobCommand = { readonly argv: readonly string[] } | { readonly shellCommand: string };

/** What each command of a thread's is started with. */
export interface CommandEnvironment {
  /** Set on top of the login environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** Values that `Job.read` hides. */
  readonly masked?: readonly string[];
  /** The thread's id. `Machines.runningJobs` lists the jobs that have one. */
  readonly owner?: string;
}

/** A program that confines the command whose argv follows its own. */
export interface Sandboxer {
  readonly argv: readonly string[];
  /** For that program alone. */
  readonly env?: Readonly<Record<string, string>>;
}

export interface JobSpec extends CommandEnvironment {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** What `envhop jobs` shows. */
  readonly label: string;
  /** The login environment and a setup then take effect only inside it. */
  readonly sandboxer?: Sandboxer;
  /** Whether a variable of the link's or the login's reaches the command. By default all do. */
  readonly inherits?: (name: string) => boolean;
  /** Leaves out what the account's start-up files set up. */
  readonly skipLogin?: boolean;
  /** Stdin stays open for `Job.write`. Otherwise it is empty. */
  readonly input?: boolean;
  /** It runs on a terminal of 24 by 80, which takes `Job.write`. */
  readonly terminal?: boolean;
  /** It goes on when its conversation ends. */
  readonly detached?: boolean;
  /** For a job that is read with `followStreams`. Its output waits for that reader, and is not dropped. */
  readonly streams?: { readonly keepsStderrApart: boolean; readonly takesInput: boolean };
}

export type CommandSpec = JobCommand & Omit<JobSpec, 'argv'>;

export interface JobLocation {
  readonly target: Target;
  readonly folder: string;
  /** Names one command among those that a job runs, as an exec-server does. `end` then ends only that. */
  readonly part?: string;
}

/** A job of a thread's that this process started, and whose end it has not heard of. */
export interface RunningJob {
  readonly job: Job;
  readonly owner: string;
  readonly label: string;
  readonly isDetached: boolean;
}

/** Whatever reaches the target rejects with the code `job-lost` if the job cannot be followed any further. */
export interface Job extends JobLocation {
  readonly id: string;
  /** Where the command is, if this job only carries its terminal. */
  readonly inner: JobLocation | undefined;
  /** As last heard. */
  readonly state: JobState;
  /** What its exit code and output do not say. */
  readonly remark: string | undefined;
  /** The file with the first `KEPT_HEAD_BYTES` of its output. */
  readonly outputFile: string;
  /** Waits for its end through outages. Returns its exit code, or nothing if the time was up first. */
  follow(options: FollowOptions): Promise<number | undefined>;
  /** Waits until it has exited and its output is in the spool, for at most `ms`. Rejects if the link breaks. */
  wait(ms: number, signal?: AbortSignal): Promise<void>;
  /** Returns up to `most` bytes that follow each other. */
  read(from: number, most: number): Promise<Slice>;
  /** Only for a job with `input` or `terminal`. Not safe to repeat. */
  write(bytes: Buffer): Promise<void>;
  /** What Ctrl-C is to a command with no terminal. */
  interrupt(): Promise<void>;
  /** Signals its process group. Where jobs ignore SIGINT, SIGTERM stands in for it. */
  kill(signal: NodeJS.Signals): Promise<void>;
  /** Ends the command and all that it started. */
  end(): Promise<void>;
  detach(): Promise<void>;
  /** Lets it go on when this process closes its machines. Unlike `detach`, it needs no link. */
  leave(): void;
  /** The person may detach it at any time, with `envhop jobs`. */
  isDetached(): Promise<boolean>;
  /** It will not be read again. Its files go once nothing writes to them. */
  release(): void;
}

export interface FollowOptions {
  /** Reads what is new, and says whether there was any. It is called last of all, and again after an outage. */
  read(): Promise<boolean>;
  /** Also calls `read` while the job runs: soon after keys or output, and else once a second. */
  readonly live?: boolean;
  /** Goes on past the exit, for as long as a process in the background can still print. */
  readonly untilClosed?: boolean;
  /** By default there is no limit. An outage that outlasts it rejects. */
  readonly ms?: number;
  readonly signal?: AbortSignal;
  /** Awaited before each attempt, where something else does the reconnecting. */
  whenConnected?(): Promise<unknown>;
  onOutage?(error: Error): void;
}

export interface JobState {
  /** The command's exit code; 128 plus the signal, if one ended it. */
  readonly exit?: number;
  /** Nothing can add to the output any more. A background process keeps it open past the exit. */
  readonly closed: boolean;
}

/** A run of a job's output. */
export interface Slice {
  /** Past the offset that was asked for, if the bytes there are no longer kept. */
  readonly start: number;
  readonly bytes: Buffer;
  /** How much the job has printed in all. */
  readonly total: number;
}

export interface ListedJob extends JobLocation {
  readonly id: string;
  readonly command: string;
  readonly running: boolean;
  readonly exit: number | undefined;
  readonly detached: boolean;
  readonly started: Date | undefined;
  /** It is Codex's exec-server: `command` is what that runs, and its output is that server's messages. */
  readonly isServer: boolean;
  /** Where the command is, if this job only carries its terminal. */
  readonly inner: JobLocation | undefined;
}

/** What the account's start-up files set up for a terminal there. */
export interface LoginEnvironment {
  /** What could not be captured, and what to do about it. */
  readonly problem: string | undefined;
  /** Every exported variable that a command gets. */
  readonly variableNames: readonly string[];
  /**
   * Returns the argv that gives this environment to a command that is no job of its own. If the captured files are gone,
   * the command runs without it, and `prepareJobs` makes them again.
   */
  wrap(command: WrappedCommand): string[];
}

export interface WrappedCommand {
  /** In `SHELL -lc LINE`, the captured environment takes the place of the login. */
  readonly argv: readonly string[];
  readonly terminal?: boolean;
  /** Whoever starts it sets these, and they win over the login's. Only their names enter the argv. */
  readonly env?: Readonly<Record<string, string>>;
  /** Names of variables to take away. */
  readonly unset?: readonly string[];
  /** To search for programs after those on PATH. */
  readonly programsFolders?: readonly string[];
  /** The job that starts it. What it leaves in the background is then treated as that job's. */
  readonly partOf?: JobLocation;
}

/** Tells `bash -lc LINE` and its kin from any other program. */
export function asJobCommand(argv: readonly string[]): JobCommand {
  const [program = '', flags = '', line] = argv;
  const isShell = argv.length === 3 && /(^|\/)(ba)?sh$/.test(program) && /^-l?c$/.test(flags);
  return isShell && line !== undefined ? { shellCommand: line } : { argv };
}
