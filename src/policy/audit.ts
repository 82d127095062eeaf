// The audit log is JSON lines in numbered files. Nothing is renamed or rewritten, so writers need no lock.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { stateFolder } from '../base/folders.ts';
import { thisProcess } from '../base/this-process.ts';
import { appendJsonLine } from '../config/json-lines.ts';

export interface AuditEvent {
  /** Absent for what the person does at the command line. */
  readonly thread?: string;
  /** A target's id, or for a grant its pattern. */
  readonly target: string;
  readonly action: 'switch' | 'command' | 'input' | 'edit' | 'read' | 'copy' | 'sync' | 'forward' | 'lease' | 'grant';
  /** A command line or a path. Never what a file holds. */
  readonly detail?: string;
  /** What the person or envhop decided, such as `approved once` or `refused`. */
  readonly decision?: string;
  /** Such as `exit 0`, or why it failed. */
  readonly result?: string;
  /** From `recordStart`, if this is the end of a call whose start is in the log. */
  readonly call?: string;
}

export const LOG_VERSION = 1;
/** The result on the line that says that a call has started. */
export const NOT_ENDED = 'not ended yet';
const FILE_BYTES = 4 << 20;
const KEPT_FILES = 8;
const MAX_TEXT = 2000;

export const logFile = (number: number): string => join(logFolder(), `${String(number).padStart(6, '0')}.jsonl`);

const logFolder = (): string => join(stateFolder(), 'log');

/** The numbers of the log's files, oldest first. */
export function logFileNumbers(): number[] {
  try {
    const names = readdirSync(logFolder()).filter((name) => /^\d+\.jsonl$/.test(name));
    return names.map((name) => Number.parseInt(name, 10)).sort((a, b) => a - b);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return [];
    throw new EnvhopError('unreadable-state', `Cannot read ${logFolder()}: ${messageOf(error)}`, { cause: error });
  }
}

let warned = false;

/** Never throws: what happened has happened, and a full disk must not hide its result. */
export function record({ detail, result, ...event }: AuditEvent): void {
  const texts = { detail: detail && shortened(detail), result: result && shortened(result) };
  try {
    appendJsonLine(currentFile(), { version: LOG_VERSION, time: new Date().toISOString(), ...event, ...texts });
  } catch (error) {
    if (!warned) thisProcess.warn(`Cannot write the audit log: ${messageOf(error)}`);
    warned = true;
  }
}

/** Logs a call before it acts, in case envhop never sees its end. Returns the `call` to record that end with. */
export function recordStart(event: Omit<AuditEvent, 'result' | 'call'>): string {
  const call = randomUUID().slice(-12);
  record({ ...event, call, result: NOT_ENDED });
  return call;
}

/** Does the work, and logs its start and its end. */
export async function recording<Result>(
  event: Omit<AuditEvent, 'result' | 'call'>,
  work: () => Promise<Result>,
  describe: (result: Result) => string,
): Promise<Result> {
  const call = recordStart(event);
  try {
    const result = await work();
    record({ ...event, call, result: describe(result) });
    return result;
  } catch (error) {
    record({ ...event, call, result: messageOf(error) });
    throw error;
  }
}

const shortened = (text: string): string =>
  text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}… (${text.length - MAX_TEXT} more characters)` : text;

function currentFile(): string {
  const numbers = logFileNumbers();
  const last = numbers.at(-1);
  if (last === undefined) mkdirSync(logFolder(), { recursive: true, mode: 0o700 });
  else if (statSync(logFile(last)).size < FILE_BYTES) return logFile(last);
  for (const old of numbers.slice(0, 1 - KEPT_FILES)) rmSync(logFile(old), { force: true });
  return logFile((last ?? 0) + 1);
}
