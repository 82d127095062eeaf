import { setTimeout as sleep } from 'node:timers/promises';
import { HopError, LinkLostError } from './machine.ts';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;

/** Failures that pass by themselves. A refused login is not one, and is never tried again unasked. */
const PASSING =
  /does not answer|refused the connection|no shell answered|host name is unknown|Connection (closed|reset)/;

/**
 * Repeats `attempt`, with growing pauses, for as long as the link is what fails and `deadline` has not come. The
 * attempt must be safe to repeat, as waiting for a job and reading its output are.
 */
export async function throughOutages<Result>(
  attempt: () => Promise<Result>,
  { deadline, signal, onOutage }: { deadline: () => number; signal?: AbortSignal; onOutage?: (error: Error) => void },
): Promise<Result> {
  for (let delay = FIRST_DELAY_MS; ; delay = Math.min(delay * 2, LONGEST_DELAY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      const passing =
        error instanceof LinkLostError || (error instanceof HopError && PASSING.test(error.explanation.cause));
      if (!passing) throw error;
      onOutage?.(error);
      if (performance.now() + delay > deadline()) throw error;
      await sleep(delay, undefined, { signal });
    }
  }
}
