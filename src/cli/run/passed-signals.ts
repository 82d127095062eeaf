import { messageOf } from '../../base/error.ts';
import { exitCodeFor } from '../../base/exit-code.ts';
import { dropError } from '../../base/trace.ts';
import type { Job } from '../../machine/jobs.ts';
import type { Interrupts } from './interrupts.ts';
import type { RunLink } from './run-link.ts';

export interface PassedSignals {
  /** Another signal may have stood in for the one whose exit code the caller expects. */
  exitFor(reported: number): number;
  stop(): void;
}

/** Has a job get what a child of this process would, also a signal that comes while it starts. */
export function passSignals(interrupts: Interrupts, link: RunLink, starting: Promise<Job>): PassedSignals {
  let first: NodeJS.Signals | undefined;
  const pass = async (signal: NodeJS.Signals, mustEnd: boolean) => {
    first ??= signal;
    if (link.reconnector.outage) throw link.reconnector.outage;
    const job = await starting;
    await (mustEnd ? job.end() : job.kill(signal));
  };
  const stopForwarding = interrupts.forwardTo((signal, isRepeated) =>
    pass(signal, isRepeated).catch((error: unknown) => link.giveUp(`Cannot pass on ${signal}. ${messageOf(error)}`)),
  );
  // Many programs ignore SIGPIPE, and count on a failed write.
  const onReaderGone = () =>
    link.retry(() => pass('SIGPIPE', true)).catch(dropError('ending a command for its reader'));
  process.stdout.once('error', onReaderGone);
  return {
    exitFor(reported) {
      const standIns = first === 'SIGPIPE' ? (['SIGTERM', 'SIGKILL'] as const) : (['SIGTERM'] as const);
      return first && standIns.some((signal) => exitCodeFor(signal) === reported) ? exitCodeFor(first) : reported;
    },
    stop() {
      stopForwarding();
      process.stdout.off('error', onReaderGone);
    },
  };
}
