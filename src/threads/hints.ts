import { traceDropped } from '../base/trace.ts';
import { adviceFor } from '../policy/advisory.ts';
import type { Thread } from './thread.ts';

/** The hint to switch, for a command line that enters a target by hand. A thread gets it once for each target. */
export function hintFor({ journal, place }: Thread, commandLine: string, runsIn = place.target): string | undefined {
  const advice = adviceFor(commandLine, runsIn, journal.advised);
  if (!advice) return undefined;
  try {
    journal.noteAdvice(advice.target.id);
  } catch (error) {
    // A full disk here must not fail the command, or hide its result.
    traceDropped('saving that a hint was given', error);
  }
  return advice.hint;
}
