import { spawn } from 'node:child_process';
import { once } from 'node:events';

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Runs each job in turn, round after round, so that all meet the same noise. Returns each one's median in ms. */
export async function interleave(rounds, ...jobs) {
  const times = jobs.map(() => []);
  for (let round = -1; round < rounds; round++) {
    for (const [index, job] of jobs.entries()) {
      const start = performance.now();
      await job();
      // The first round only warms up.
      if (round >= 0) times[index].push(performance.now() - start);
    }
  }
  return times.map(median);
}

/** A job that runs a program, and fails if the program does. */
export const program =
  ([name, ...args], options) =>
  async () => {
    const [code] = await once(spawn(name, args, { stdio: ['ignore', 'ignore', 'inherit'], ...options }), 'exit');
    if (code !== 0) throw new Error(`${name} ${args.join(' ')} ended with ${code}.`);
  };

export function report(work, figure, goal, met) {
  console.log(`  ${work.padEnd(46)} ${figure.padEnd(36)} ${goal ? `goal ${goal}: ${met ? 'met' : 'MISSED'}` : ''}`);
}

/** Reports a time against its baseline. `goal` is the highest ratio that passes. */
export function reportRatio(work, ms, baselineMs, goal) {
  const figure = `${ms.toFixed(1)} ms / ${baselineMs.toFixed(1)} ms = ${(ms / baselineMs).toFixed(2)}x`;
  report(work, figure, goal && `${goal}x`, ms / baselineMs <= goal);
}
