import { execFile } from 'node:child_process';
import { isatty } from 'node:tty';
import { promisify } from 'node:util';
import { dropError } from '../../base/trace.ts';
import { ANSWER_MS, type Prompter } from './person.ts';
import { promptOnTerminal } from './terminal-person.ts';

const hasTerminal = (): boolean => isatty(0) || isatty(1);

/** For a command that a person runs. */
export const askOwnUser = async (): Promise<Prompter | undefined> => (await promptOnTerminal()) ?? ownAskpass();

/** For an envhop that serves an agent, whose TUI may hold the terminal. */
export async function askAgentsUser(): Promise<Prompter | undefined> {
  return (hasTerminal() ? await promptOnTerminal(process.pid) : undefined) ?? ownAskpass();
}

/** The dialog that the user has set up for ssh. */
export function ownAskpass(): Prompter | undefined {
  const { SSH_ASKPASS: program, SSH_ASKPASS_REQUIRE: need, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (!program || need === 'never' || !(need === 'force' || DISPLAY || WAYLAND_DISPLAY)) return undefined;
  return {
    ask: ({ target, text, hint }) =>
      promisify(execFile)(program, [[hint, `envhop, for ${target}: ${text}`].filter(Boolean).join('\n')], {
        timeout: ANSWER_MS,
      }).then(({ stdout }) => stdout.split(/\r?\n/, 1)[0], dropError('asking in the SSH_ASKPASS dialog')),
    end() {},
  };
}
