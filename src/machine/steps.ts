// Commands that must succeed. `task` completes "Cannot …" in the error if one does not.
import { EnvhopError, type ErrorCode } from '../base/error.ts';
import { lastLine, plainLine } from '../base/text.ts';
import type { Machine } from './machine.ts';
import type { Command } from './programs.ts';

const MAX_OUTPUT_BYTES = 256e6;

/** Runs a quick command, and returns its output. */
export async function runStep(machine: Machine, task: string, command: Command): Promise<string> {
  const { status, stdout, stderr } = await machine.run(command);
  if (status !== 0) throw stepFailed(machine, task, stderr);
  return stdout.toString();
}

/** The same for one that may take long or print much. It gets `input` on stdin. */
export async function runLongStep(machine: Machine, task: string, command: Command, input = '') {
  const { status, stdout, stderr } = await machine.runLong(command, { input, maxBytes: MAX_OUTPUT_BYTES });
  if (status !== 0) throw stepFailed(machine, task, stderr);
  return { stdout: stdout.toString(), stderr };
}

export function stepFailed({ target }: Machine, task: string, stderr: string, code: ErrorCode = 'failed'): EnvhopError {
  // Docker ends with a pointer to its help, and gives the cause before it.
  const cause = lastLine(stderr.replace(/^(See|Run) '.*--help'.*$|^Usage: .*$/gm, '')).replace(/\.$/, '');
  return new EnvhopError(code, `Cannot ${plainLine(task)} on ${target.id}: ${cause || 'it failed without a word'}.`);
}
