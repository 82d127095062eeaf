import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../base/error.ts';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;

/**
 * Repeats `attempt`, with growing pauses, for as long as a retry can help and `deadline` has not come. The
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
      if (!(error instanceof EnvhopError && error.retryable)) throw error;
      onOutage?.(error);
      if (performance.now() + delay > deadline()) throw error;
      await sleep(delay, undefined, { signal });
    }
  }
}
