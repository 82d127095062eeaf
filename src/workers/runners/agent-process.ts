import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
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

// Its input closes when envhop dies, even of SIGKILL. An agent must not work on with nobody holding its lock.
const WATCHDOG = `read -r _ || { kill -TERM "-$1" && sleep ${GRACE_SECONDS} && kill -KILL "-$1"; }`;
const DRAIN_MS = 2000;

/** Runs an agent in a process group of its own, and returns its exit code as a shell would. */
export async function runAgent({ argv, input, cwd, env, stop, ...on }: AgentOptions): Promise<number> {
  stop.throwIfAborted();
  const [program = '', ...args] = argv;
  const child = spawn(program, args, { cwd, env, detached: true });
  await once(child, 'spawn').catch((error) => {
    const cause = hasCode(error, 'ENOENT') ? 'it is not installed' : messageOf(error);
    throw new EnvhopError(`Cannot start ${program}: ${cause}. Install it, or name the program in CR_AGENT.`);
  });
  const pid = Number(child.pid);
  const watchdog = spawn('sh', ['-c', WATCHDOG, 'sh', String(pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  on.onStart(pid);
  child.stdin.on('error', () => {}).end(input);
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
  const [code, signalName] = await once(child, 'close');
  stop.removeEventListener('abort', end);
  clearTimeout(killer);
  signal(-pid, 'SIGKILL');
  watchdog.stdin.on('error', () => {}).end('\n');
  return code ?? 128 + constants.signals[signalName as NodeJS.Signals];
}
