// How the library lives in someone else's program: with no listener on the process, and nothing printed.
import { thisProcess } from '../base/this-process.ts';
import { removeAfterExit } from '../machine/leftover.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const leftovers = new Map<string, () => Promise<void>>();

/** Each open connection hears of a problem that belongs to no call. */
export const noteListeners = new Set<(message: string) => void>();

Object.assign(thisProcess, {
  isOwn: false,
  removeAtExit: (path) => void (leftovers.has(path) || leftovers.set(path, removeAfterExit(path))),
  warn(message) {
    for (const listener of noteListeners) listener(message);
  },
} satisfies typeof thisProcess);

/** For when the last link has closed. */
export async function removeLeftovers(): Promise<void> {
  const removals = [...leftovers.values()];
  leftovers.clear();
  await Promise.all(removals.map((remove) => remove()));
}

/** No link keeps the process from exiting, so whatever waits for one has to. */
export function keepingAlive<Result>(work: Promise<Result>): Promise<Result> {
  const timer = setInterval(() => {}, LONGEST_TIMER_MS);
  return work.finally(() => clearInterval(timer));
}

/** Node has the symbol from 20.5 on. Before that, this is the one that compilers use. */
export const ASYNC_DISPOSE: typeof Symbol.asyncDispose = Symbol.asyncDispose ?? Symbol.for('Symbol.asyncDispose');
