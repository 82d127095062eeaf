import { setMaxListeners } from 'node:events';
import { isatty } from 'node:tty';
import { dropError } from '../../base/trace.ts';
import type { Progress } from '../../machine/copy.ts';
import { isAgent } from '../../policy/agent.ts';
import { reportLinkFailure, withMachines } from '../linking.ts';
import { warn } from '../print.ts';
import { progressBar } from '../progress-bar.ts';
import { handlingSignals } from '../signals.ts';
import { askAboutHeld } from '../workspace/run-sync.ts';
import type { RunContext } from './context.ts';
import { Interrupts } from './interrupts.ts';

const REDRAW_MS = 100;

/** Gives runs this process's links, signals and terminal. */
export function withRunContext(patienceSeconds: number, work: (context: RunContext) => Promise<number>) {
  const interrupts = new Interrupts();
  // Each of several runs listens.
  setMaxListeners(0, interrupts.starting, interrupts.waiting, process.stdout, process.stderr);
  const bar = transientBar();
  const say = (message: string) => {
    bar.clear();
    warn(message);
  };
  const confirmHeld: RunContext['confirmHeld'] = async (held) => {
    bar.clear();
    // After Ctrl-D, or once the terminal has closed, no answer can come.
    return process.stdin.readable && askAboutHeld(held, interrupts.waiting);
  };
  const mayAsk = !isAgent() && isatty(0) && isatty(2);
  const context = { interrupts, patienceSeconds, say, onProgress: bar.show, ...(mayAsk && { confirmHeld }) };
  // The results must come home also when the terminal has gone.
  process.stderr.on('error', dropError('writing to stderr'));
  return handlingSignals(interrupts.handle, () =>
    withMachines((machines) => work({ ...context, machines }).finally(bar.clear)).catch(reportLinkFailure),
  );
}

/** Appears for each transfer that takes a while, on a terminal. */
function transientBar(): { show(progress: Progress): void; clear(): void } {
  let bar: ReturnType<typeof progressBar> | undefined;
  let [drawnAt, isDrawn] = [0, false];
  return {
    show(progress) {
      if (!process.stderr.isTTY || performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      isDrawn = bar !== undefined;
      if (bar) bar.show(progress);
      else bar = progressBar();
    },
    clear() {
      if (isDrawn) bar?.clear();
      [bar, isDrawn] = [undefined, false];
    },
  };
}
