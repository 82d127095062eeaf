import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { scriptArgv } from '../base/script.ts';
import { dropError } from '../base/trace.ts';
import REMOVE_AFTER_INPUT from './sh/environment/remove-after-input.sh';

/** Has a path on this machine removed when this process has gone, with no listener in it. Returns a way to do so now. */
export function removeAfterExit(path: string): () => Promise<void> {
  const [program = '', ...args] = scriptArgv(REMOVE_AFTER_INPUT, path);
  // In a session of its own, it outlives a Ctrl-C.
  const child = spawn(program, args, { cwd: '/', detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  const ended = new Promise((resolve) => child.on('error', dropError('starting sh')).once('close', resolve));
  child.unref();
  return async () => {
    // The path may be made again at once, so nothing must remove it later.
    child.kill('SIGKILL');
    rmSync(path, { recursive: true, force: true });
    await ended;
  };
}
