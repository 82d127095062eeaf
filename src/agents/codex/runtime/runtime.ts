import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import type { JobLocation } from '../../../machine/jobs.ts';
import type { RunningCommand } from '../../../threads/jobs/known-job.ts';
import type { Json } from '../protocol.ts';

export const infoSchema = z.looseObject({
  shell: z.object({ name: z.string().max(64), path: z.string().max(4096) }),
  /** File URLs of the folders that hold `rg` and the like. */
  prependPathDirs: z.array(z.url({ protocol: /^file$/ })).default([]),
  capabilities: z.looseObject({}).default({}),
});

export type EnvironmentInfo = z.infer<typeof infoSchema>;

/** What the gate adds to a `process/start`, for the runtime alone. */
export const ownedSchema = z.object({
  envhop: z.object({ owner: z.string().optional(), masked: z.array(z.string()).optional() }).default({}),
});

/** A command that runs as a part of its runtime's job. */
export interface ServedCommand extends Omit<RunningCommand, 'job'> {
  readonly location: JobLocation;
  readonly masked: readonly string[];
}

/** What answers Codex's exec-server protocol for one target. It outlives a lost link. */
export interface Runtime {
  readonly kind: 'codex' | 'shell';
  readonly info: EnvironmentInfo;
  readonly hasRipgrep: boolean;
  /** Codex's program in the target, and the home to run it with. */
  readonly installed?: { readonly program: string; readonly home: string };
  /** Its files in the target were removed. It still serves the commands that it runs, and another must take the rest. */
  readonly isDamaged: boolean;
  /** Settles with the reason if it ends by itself. */
  readonly lost: Promise<Error>;
  onNotification: (method: string, params: unknown) => void;
  request(method: string, params: Json): Promise<unknown>;
  /** Absent where each command is a job of its own. */
  runningCommands?(): ServedCommand[];
  stop(): Promise<void>;
}

/** The target answers, but Codex's own runtime cannot be put there, or does not run. */
export class InstallError extends EnvhopError {}

/** The request was not delivered, since the runtime has just been found damaged. */
export class DamagedError extends EnvhopError {}

/** The exit code of a command whose own cannot be learnt. */
export const UNKNOWN_EXIT = 255;

/** Codex drops a connection on a message of 64 MiB, and a file travels whole, in base64. */
export const MAX_FILE_BYTES = 47e6;
export const FILE_TOO_LARGE = 'The file is over 47 MB, the most that Codex can move.';
