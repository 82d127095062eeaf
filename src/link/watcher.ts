import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { type Script, scriptArgv } from '../base/script.ts';
import { dropError, trace } from '../base/trace.ts';

/**
 * Starts a script that acts when its stdin ends without a line, as it does when this process dies.
 * Returns the function that ends the watch, which resolves when the script has gone.
 */
export function startWatcher(script: Script, ...scriptArgs: string[]): () => Promise<unknown> {
  const [program = '', ...args] = scriptArgv(script, ...scriptArgs);
  trace('client', { program, script: script.name });
  const watcher = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  const ended = once(watcher, 'exit').catch(dropError('starting a watcher'));
  watcher.unref();
  (watcher.stdin as Socket).on('error', dropError('ending a watch')).unref();
  return () => {
    watcher.ref();
    watcher.stdin.end('\n');
    return ended;
  };
}
