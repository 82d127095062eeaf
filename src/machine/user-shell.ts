import type { ScriptCall } from '../base/script.ts';
import type { Target } from '../hops/target.ts';
import USER_SHELL from './sh/programs/user-shell.sh';

/** Starts the account's own shell. In a container that is no login shell, which would replace the image's PATH. */
export const userShell = ({ hops }: Target, cwd = ''): Required<ScriptCall> => ({
  script: USER_SHELL,
  args: [cwd, ...(hops.at(-1)?.entersAccount ? ['-l'] : [])],
});

/** Has that shell run one line, as sshd does. */
export const lineInUserShell = (line: string, cwd: string): Required<ScriptCall> => ({
  script: USER_SHELL,
  args: [cwd, '-c', line],
});
