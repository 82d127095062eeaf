import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import { EnvhopError, hasCode } from '../base/error.ts';
import { exitCodeFor } from '../base/exit-code.ts';
import { trace } from '../base/trace.ts';
import { watchProcess } from '../machine/local-helpers.ts';

/** An exit code, or the signal that ended the process. */
export type Ending = number | NodeJS.Signals;

const FORWARDED = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
const GRACE_SECONDS = 5;

/** Runs an agent's program on this terminal. From here on signals are its to handle, and envhop outlives it to clean up. */
export async function runClient(
  command: string,
  args: readonly string[],
  { env, copyOutput }: { env?: NodeJS.ProcessEnv; copyOutput?: (stdout: Readable) => Promise<void> } = {},
): Promise<Ending> {
  trace('client', { program: basename(command) });
  const child = spawn(command, args, { env, stdio: ['inherit', copyOutput ? 'pipe' : 'inherit', 'inherit'] });
  // Without envhop, none of its calls would be answered.
  const endWatch = child.pid === undefined ? undefined : watchProcess(child.pid, GRACE_SECONDS);
  const copied = child.stdout && copyOutput?.(child.stdout);
  for (const signal of FORWARDED) {
    // With no listener for a moment, Node would drop a signal that it has caught and not yet reported.
    const earlier = process.listeners(signal);
    process.on(signal, () => child.kill(signal));
    for (const listener of earlier) process.off(signal, listener);
  }
  const ending = await new Promise<Ending>((resolve, reject) => {
    child.once('error', (error) => reject(cannotStart(command, error)));
    child.once('exit', (code, signal) => resolve(signal ?? code ?? 1));
  });
  await Promise.all([copied, endWatch?.()]);
  return ending;
}

function cannotStart(command: string, error: Error): EnvhopError {
  const cause = hasCode(error, 'ENOENT') ? 'it is not on PATH. Install it.' : error.message;
  return new EnvhopError(hasCode(error, 'ENOENT') ? 'missing-program' : 'failed', `Cannot start ${command}: ${cause}`, {
    cause: error,
  });
}

/** Until a client runs, a signal ends envhop through its exit handlers, which remove its sockets. */
export function exitOnSignals(): void {
  for (const signal of FORWARDED) process.once(signal, () => process.exit(endLike(signal)));
}

/** Returns the exit code. After a signal, envhop dies of the same one as it exits, so its caller sees the client's end. */
export function endLike(ending: Ending): number {
  if (typeof ending === 'number') return ending;
  process.once('exit', () => process.removeAllListeners(ending).kill(process.pid, ending));
  return exitCodeFor(ending);
}
