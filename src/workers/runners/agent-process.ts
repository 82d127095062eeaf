import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { EnvhopError } from '../../base/error.ts';
import { exitCodeFor } from '../../base/exit-code.ts';
import { trace } from '../../base/trace.ts';
import { watchGroup } from '../../machine/local-helpers.ts';
import { GRACE_SECONDS, signal } from '../processes.ts';

export interface AgentOptions {
  readonly argv: readonly string[];
  readonly input?: string | undefined;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly stop: AbortSignal;
  onStart(pid: number): void;
  onOutput(line: string): void;
  onError(line: string): void;
}

const DRAIN_MS = 2000;

/** Runs an agent in a process group of its own, and returns its exit code as a shell would. */
export async function runAgent({ argv, input, cwd, env, stop, ...on }: AgentOptions): Promise<number> {
  stop.throwIfAborted();
  const [program = '', ...args] = argv;
  trace('client', { program });
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    input: input ?? '',
    detached: true,
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  if (pid === undefined) {
    const { code, originalMessage } = await child;
    const isMissing = code === 'ENOENT';
    const message = `Cannot start ${program}: ${isMissing ? 'it is not installed' : originalMessage}.`;
    throw new EnvhopError(
      isMissing ? 'missing-program' : 'failed',
      `${message} Install it, or name the program in CR_AGENT.`,
    );
  }
  // An agent must not work on with nobody holding its lock.
  const stopWatching = watchGroup(pid, GRACE_SECONDS);
  on.onStart(pid);
  createInterface({ input: child.stdout }).on('line', on.onOutput);
  createInterface({ input: child.stderr }).on('line', on.onError);

  let killer: NodeJS.Timeout | undefined;
  const end = () => {
    signal(-pid, 'SIGTERM');
    killer = setTimeout(() => signal(-pid, 'SIGKILL'), GRACE_SECONDS * 1000);
  };
  if (stop.aborted) end();
  stop.addEventListener('abort', end);
  // Something that it left running may hold its pipes open.
  child.once('exit', () =>
    setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), DRAIN_MS).unref(),
  );
  const { exitCode, signal: endedBy } = await child;
  stop.removeEventListener('abort', end);
  clearTimeout(killer);
  signal(-pid, 'SIGKILL');
  stopWatching();
  return endedBy ? exitCodeFor(endedBy) : (exitCode ?? 1);
}
