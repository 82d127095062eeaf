/** Each kind of failure, and whether the same call can succeed later with nothing changed by the caller. */
const RETRY_CAN_HELP = {
  /** The command line is wrong. */
  usage: false,
  /** An argument, or a file that the user gave, is not what it should be. */
  'invalid-input': false,
  'invalid-settings': false,
  /** A file that envhop stored cannot be read, or is of another version. */
  'unreadable-state': false,
  'not-granted': false,
  denied: false,
  /** The person was asked, and said no. */
  declined: false,
  /** A rule forbids it, such as the sandbox mode or a worker's guard. */
  refused: false,
  /** A hop did not answer. Nothing ran. */
  unreachable: true,
  /** A hop answered with a no, such as a refused login or a stopped container. Nothing ran. */
  'hop-refused': false,
  /** What was in flight may have taken effect, so repeat only what is safe to repeat. */
  'link-lost': true,
  /** The target's id now names another container, pod or allocation. */
  replaced: false,
  /** A job's files are gone, or it never started. */
  'job-lost': false,
  'not-found': false,
  /** No program takes connections on a port. */
  'not-listening': false,
  /** A path leads to a folder where a file is needed, or the like. */
  'wrong-kind': false,
  'no-permission': false,
  'no-space': false,
  'over-limit': false,
  /** Something else is using or changing it. */
  busy: true,
  /** It exists already, or is not in the state that the call needs. */
  conflict: false,
  'missing-program': false,
  /** This version, platform or format cannot do it. */
  unsupported: false,
  /** A target or another program answered with something that makes no sense. */
  'bad-reply': false,
  'download-failed': true,
  'timed-out': true,
  cancelled: false,
  /** A program that envhop ran failed, for a reason that only its own words give. */
  failed: false,
} as const;

export type ErrorCode = keyof typeof RETRY_CAN_HELP;

/** A failure whose message is written for the person or the model: it says what happened and what to do next. */
export class EnvhopError extends Error {
  override readonly name: string = 'EnvhopError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get retryable(): boolean {
    return RETRY_CAN_HELP[this.code];
  }
}

/** Gives an error new words, and keeps its code. */
export function reworded(error: unknown, message: string): EnvhopError {
  return new EnvhopError(error instanceof EnvhopError ? error.code : 'failed', message, { cause: error });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For envhop's own codes, and for the system's, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: readonly (ErrorCode | `E${string}`)[]): boolean {
  return error instanceof Error && 'code' in error && codes.some((code) => code === error.code);
}
