import { setTimeout as sleep } from 'node:timers/promises';

/** Only ends a hang. No verdict depends on how fast the machine is. */
export const PATIENCE_MS = 300_000;

/** Resolves to undefined if `work` takes longer. */
export async function within(ms, work) {
  const done = new AbortController();
  try {
    return await Promise.race([work, sleep(ms, undefined, { signal: done.signal })]);
  } finally {
    done.abort();
  }
}

/** Looks until `findProblem` finds none. Returns the problem if it lasts. */
export async function lasting(findProblem, ms = PATIENCE_MS) {
  const deadline = performance.now() + ms;
  for (let pause = 50; ; pause = Math.min(pause * 1.5, 1000)) {
    const isLast = performance.now() > deadline;
    const problem = await findProblem();
    if (!problem || isLast) return problem || undefined;
    await sleep(pause);
  }
}

/** The same for a step without which the lane cannot go on. */
export async function until(findProblem) {
  const problem = await lasting(findProblem);
  if (problem) throw new Error(problem);
}
