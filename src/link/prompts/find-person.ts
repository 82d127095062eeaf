import { execFile } from 'node:child_process';
import { isatty } from 'node:tty';
import { promisify } from 'node:util';
import { ANSWER_MS, type Interview } from './person.ts';
import { interviewOnTerminal } from './terminal-person.ts';

const hasTerminal = (): boolean => isatty(0) || isatty(1);

/** For a command that a person runs. */
export const askOwnUser = async (): Promise<Interview | undefined> => (await interviewOnTerminal()) ?? ownAskpass();

/** For an envhop that serves an agent, whose TUI may hold the terminal. */
export async function askAgentsUser(): Promise<Interview | undefined> {
  return (hasTerminal() ? await interviewOnTerminal(process.pid) : undefined) ?? ownAskpass();
}

/** The dialog that the user has set up for ssh. */
export function ownAskpass(): Interview | undefined {
  const { SSH_ASKPASS: program, SSH_ASKPASS_REQUIRE: need, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (!program || need === 'never' || !(need === 'force' || DISPLAY || WAYLAND_DISPLAY)) return undefined;
  return {
    ask: ({ target, text }) =>
      promisify(execFile)(program, [`envhop, for ${target}: ${text}`], { timeout: ANSWER_MS }).then(
        ({ stdout }) => stdout.split(/\r?\n/, 1)[0],
        () => undefined,
      ),
    end() {},
  };
}
