// With ENVHOP_DEBUG=1, every envhop appends what it does to one private file, a line of JSON for each event.
// It must be safe to attach to a bug report, so events hold names and times, and never data.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EnvhopError } from './error.ts';
import { stateFolder } from './folders.ts';

type Details = Readonly<Record<string, string | number | boolean | undefined>>;

const VERSION = 1;
/** A longer file is set aside when the next envhop starts. */
const MAX_BYTES = 32 << 20;

export const traceFile = (): string => join(stateFolder(), 'trace.jsonl');

export const isTracing = (): boolean => !['', '0', undefined].includes(process.env.ENVHOP_DEBUG);

let preparedFile: string | undefined;

export function trace(event: 'client' | 'request' | 'stream' | 'dropped', details: Details): void {
  if (!isTracing()) return;
  const line = { version: VERSION, time: new Date().toISOString(), pid: process.pid, event, ...details };
  try {
    appendFileSync(prepareFile(), `${JSON.stringify(line)}\n`, { mode: 0o600 });
  } catch {
    // There is nowhere left to say so, and a full disk must not fail the work that is traced.
  }
}

/** For an error that changes nothing for the caller. `task` says what failed, such as "removing a spool". */
export function traceDropped(task: string, error: unknown): void {
  if (isTracing()) trace('dropped', { task, ...describe(error) });
}

/** The same as a handler: `promise.catch(dropError('removing a spool'))`. */
export const dropError =
  (task: string) =>
  (error: unknown): undefined => {
    traceDropped(task, error);
  };

/** A parser's message quotes its input, and a target's words may be anything, so only envhop's place in the code is kept. */
function describe(error: unknown): Details {
  if (!(error instanceof Error)) return { error: typeof error };
  const code = 'code' in error && /^[\w-]{1,40}$/.test(String(error.code)) ? String(error.code) : undefined;
  const frames = error.stack?.split(error.message).at(-1) ?? '';
  const thrownAt = /^ +at (.*)$/m.exec(frames)?.[1];
  return { error: error.name, code, retryable: error instanceof EnvhopError ? error.retryable : undefined, thrownAt };
}

function prepareFile(): string {
  const file = traceFile();
  if (preparedFile === file) return file;
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) renameSync(file, `${file}.old`);
  preparedFile = file;
  return file;
}
