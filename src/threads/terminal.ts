// The person's terminal, while no agent's screen has it.
import { createInterface } from 'node:readline/promises';
import { dropError } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import { isAgent } from '../policy/agent.ts';
import type { Answer } from '../policy/consent.ts';
import type { Ask, Display } from './agent.ts';

/** A log is not a screen: there a count is repeated this seldom. */
const LOG_INTERVAL_MS = 5000;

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

/** Asks for a yes or a no, if a person is there. */
export function askOnTerminal(): Ask | undefined {
  if (!process.stdin.isTTY || !process.stderr.isTTY || isAgent()) return undefined;
  return async (questions) => {
    const answers: (Answer | undefined)[] = [];
    for (const question of questions) answers.push(await confirm(question));
    return answers;
  };
}

async function confirm(question: string): Promise<Answer | undefined> {
  // The terminal edits the line itself, so Ctrl-C ends envhop as it does at any other moment of the start.
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
  const asked = lines.question(`envhop: ${question} [y/N] `).catch(dropError('reading an answer'));
  const line = await Promise.race([asked, ended]).finally(() => lines.close());
  if (line === undefined) return undefined;
  return /^y(es)?$/i.test(line.trim()) ? 'once' : 'no';
}
