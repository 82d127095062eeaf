// What the Codex releases that have `codex cloud` tell of a task. This could not be tried against the real service.
import { execa } from 'execa';
import { EnvhopError } from '../../../base/error.ts';
import { lastLine } from '../../../base/text.ts';
import { trace } from '../../../base/trace.ts';
import { helpMentions } from '../launch/ask-codex.ts';
import { findCodexes } from '../launch/binary.ts';

const STATES = ['pending', 'ready', 'applied', 'error'] as const;

export interface CloudTask {
  state(): Promise<(typeof STATES)[number]>;
  diff(): Promise<string>;
}

/** `undefined` if no Codex here has the commands. */
export async function findCloudTask(program: string | undefined, id: string): Promise<CloudTask | undefined> {
  for (const codex of program ? [program] : findCodexes().map(({ command }) => command)) {
    // A Codex without them takes the words for a prompt, and prints its general help.
    if (!(await helpMentions(codex, ['cloud', 'status'], 'cloud status'))) continue;
    const run = (verb: string) => {
      trace('client', { program: 'codex' });
      const options = { timeout: 60_000, reject: false, stdin: 'ignore', env: { NO_COLOR: '1' } } as const;
      return execa(codex, ['cloud', verb, '--', id], options);
    };
    const failed = (verb: string, stderr: string) =>
      new EnvhopError('failed', `codex cloud ${verb} failed: ${lastLine(stderr) || 'it gave no reason'}`);
    return {
      async state() {
        // It exits with 1 for every task that is not ready.
        const { stdout, stderr } = await run('status');
        const state = STATES.find((name) => stdout.startsWith(`[${name.toUpperCase()}]`));
        if (!state) throw failed('status', stderr);
        return state;
      },
      async diff() {
        const { stdout, stderr, exitCode } = await run('diff');
        if (exitCode !== 0) throw failed('diff', stderr);
        return stdout;
      },
    };
  }
  return undefined;
}
