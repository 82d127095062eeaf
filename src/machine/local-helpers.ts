// Small shells on this machine that act when envhop dies, which envhop itself cannot.
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { EnvhopError } from '../base/error.ts';
import { type Script, scriptArgv } from '../base/script.ts';
import { lastLine } from '../base/text.ts';
import { trace } from '../base/trace.ts';
import { startWatcher } from '../link/watcher.ts';
import HOLD_LOCKS from './sh/local/hold-locks.sh';
import WATCH_GROUP from './sh/local/watch-group.sh';
import WATCH_TREE from './sh/local/watch-tree.sh';

/** Sees to it that a process does not outlive envhop. Returns the function that ends the watch. */
export const watchProcess = (pid: number, graceSeconds: number): (() => Promise<unknown>) =>
  startWatcher(WATCH_GROUP, String(pid), String(graceSeconds));

/** The same for a process group. */
export function watchGroup(group: number, graceSeconds: number): () => void {
  const endWatch = watchProcess(-group, graceSeconds);
  return () => void endWatch();
}

/**
 * The same for a command that leads a session, and all that it started, in whatever group. The watch comes first,
 * and the command has `id` as `ENVHOP_SCRIPT` in its environment. Of `release` and `end`, the first call counts.
 */
export function watchTree(id: string): { started(pid: number): void; release(): Promise<unknown>; end(): void } {
  const [shell, args] = prepare(WATCH_TREE, id);
  const watcher = execa(shell, args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true, reject: false });
  return {
    started: (pid) => void watcher.stdin.write(`${pid}\n`),
    release() {
      if (watcher.stdin.writable) watcher.stdin.end('\n');
      return watcher;
    },
    end: () => void watcher.stdin.end(),
  };
}

export interface LockRequest {
  /** A file whose lock is waited for. */
  readonly queue: string;
  /** A file whose lock must then be free. */
  readonly shared: string;
  readonly stop: AbortSignal;
  onWait(): void;
}

/** Takes two `flock` locks. Returns the function that frees them, or nothing if another process holds `shared`. */
export async function holdLocks({ queue, shared, stop, onWait }: LockRequest): Promise<(() => void) | undefined> {
  const [shell, args] = prepare(HOLD_LOCKS, queue, shared);
  const holder = execa(shell, args, { cleanup: false, reject: false });
  for await (const line of createInterface({ input: holder.stdout, signal: stop })) {
    if (line === 'held') return () => void holder.stdin.end();
    if (line === 'taken') return undefined;
    onWait();
  }
  stop.throwIfAborted();
  throw new EnvhopError('failed', `Cannot take the lock ${shared}: ${lastLine((await holder).stderr)}`);
}

function prepare(script: Script, ...args: string[]): [program: string, args: string[]] {
  const [program = '', ...rest] = scriptArgv(script, ...args);
  trace('client', { program, script: script.name });
  return [program, rest];
}
