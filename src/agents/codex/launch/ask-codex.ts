// Questions for Codex's own command-line parser. Each ends in its help, so nothing else is run.
import { execa, execaSync } from 'execa';
import { trace } from '../../../base/trace.ts';
import type { Vocabulary } from './arguments.ts';

const OPTIONS = { timeout: 30_000, reject: false, stdin: 'ignore' } as const;

export async function helpMentions(codex: string, command: readonly string[], flag: string): Promise<boolean> {
  trace('client', { program: 'codex' });
  const { failed, stdout } = await execa(codex, [...command, '--help'], OPTIONS);
  return !failed && stdout.includes(flag);
}

/** What this Codex makes of words that envhop does not know. */
export function vocabularyOf(codex: string): Vocabulary {
  const ask = (...words: string[]) => {
    trace('client', { program: 'codex' });
    return execaSync(codex, words, OPTIONS);
  };
  return {
    // By the help itself, since a wrapper script may hide the exit code. A refusal goes to stderr.
    isCommand: (command, word) => /^Usage: /m.test(ask(...command, 'help', word).stdout),
    valueCount(command, flag) {
      // Twice, since the flag may take the first for its value.
      const { failed, stdout, stderr } = ask(...command, flag, '--help', '--help');
      const [, value, dots] = usageOf(flag).exec(failed ? stderr : stdout) ?? [];
      if (dots) return Infinity;
      // A flag that Codex does not know either keeps its neighbour, and Codex refuses both.
      return value || failed ? 1 : 0;
    },
  };
}

/** Matches `-f, --flag <VALUE>...` or `--flag [<VALUE>]` in the help, and `'--flag <VALUE>'` in an error. */
function usageOf(flag: string): RegExp {
  const name = flag.startsWith('--') ? `(?:-\\w, )?${flag}` : `${flag}(?:, --[\\w-]+)?`;
  return new RegExp(`(?:^ {2,6}${name}|required for '[\\w-]+) (\\[?<[^>]+>)(\\]?\\.\\.\\.)?`, 'm');
}
