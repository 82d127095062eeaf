// The person's terminal, while no agent's screen has it.
import { createInterface } from 'node:readline/promises';
import { dropError } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import { isAgent } from '../policy/agent.ts';
import type { Answer } from '../policy/consent.ts';
import type { Ask, Display } from './agent.ts';

/** A log is not a screen: there a count is repeated this seldom. */
const LOG_INTERVAL_MS = 5000;
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

export function onStderr(target: Target): Display {
  let last = { phase: '', at: 0 };
  return {
    show(text) {
      const phase = text.replace(/\d+(%| MB)/, '');
      if (phase === last.phase && Date.now() - last.at < LOG_INTERVAL_MS) return;
      last = { phase, at: Date.now() };
      console.error(`envhop: ${target.id}: ${text}`);
    },
    end() {},
  };
}

export const isPersonAtTerminal = (): boolean => process.stdin.isTTY && process.stderr.isTTY && !isAgent();

/** Asks for a yes or a no, if a person is there. */
export function askOnTerminal(): Ask | undefined {
  if (!isPersonAtTerminal()) return undefined;
  return async (questions) => {
    const answers: (Answer | undefined)[] = [];
    for (const question of questions) answers.push(await confirm(question));
    return answers;
  };
}

async function confirm(question: string): Promise<Answer | undefined> {
  const line = await readLine(`${question} [y/N] `);
  if (line === undefined) return undefined;
  return /^y(es)?$/i.test(line.trim()) ? 'once' : 'no';
}

/** Returns nothing at the end of the input, or after a signal that envhop outlives. */
export async function readLine(question: string): Promise<string | undefined> {
  // The terminal edits the line itself, so Ctrl-C is a signal, as at any other moment.
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const stop = () => lines.close();
  const ended = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
  const asked = lines.question(`envhop: ${question}`).catch(dropError('reading an answer'));
  const handled = ENDING_SIGNALS.filter((signal) => process.listenerCount(signal) > 0);
  for (const signal of handled) process.on(signal, stop);
  try {
    return await Promise.race([asked, ended]);
  } finally {
    for (const signal of handled) process.off(signal, stop);
    stop();
  }
}
