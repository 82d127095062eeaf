import { exitCodeFor } from '../base/exit-code.ts';
import { traceDropped } from '../base/trace.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export const exitOn = (signal: NodeJS.Signals): never => process.exit(exitCodeFor(signal));

type Handler = (signal: NodeJS.Signals) => void;

/**
 * Handles the signals that ask a process to stop, for as long as `work` takes. Work with several stages replaces the
 * handler as it goes: between two calls of this, Node would drop a signal that it has caught and not yet reported.
 */
export async function handlingSignals<Result>(
  first: Handler,
  work: (replaceHandler: (next: Handler) => void) => Promise<Result>,
): Promise<Result> {
  let handle = first;
  const listener: Handler = (signal) => handle(signal);
  for (const signal of SIGNALS) process.on(signal, listener);
  try {
    return await work((next) => {
      handle = next;
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, listener);
  }
}

/** Passes a signal on. A second is for a command that ignores the first, and a third for a link that is frozen. */
export function escalating(forward: (signal: NodeJS.Signals) => Promise<unknown>): Handler {
  let count = 0;
  return (signal) => {
    if (++count > 2) exitOn(signal);
    forward(count === 1 ? signal : 'SIGKILL').catch((error) => {
      traceDropped('passing a signal on', error);
      exitOn(signal);
    });
  };
}

/** The first signal asks `work` to clean up and end, and decides the exit code. A second ends envhop at once. */
export function untilSignal(
  work: (stop: AbortSignal) => Promise<number>,
  { ignoresHangUp = false } = {},
): Promise<number> {
  const stopping = new AbortController();
  const { signal: stop } = stopping;
  const handle = (signal: NodeJS.Signals) => {
    // When a terminal closes, both the shell and the kernel send one.
    if (signal === 'SIGHUP' && (ignoresHangUp || stop.aborted)) return;
    if (stop.aborted) exitOn(signal);
    stopping.abort(signal);
  };
  return handlingSignals(handle, () =>
    work(stop).catch((error) => {
      if (!stop.aborted) throw error;
      traceDropped('work that a signal stopped', error);
      return exitCodeFor(stop.reason);
    }),
  );
}
