import type { Target } from '../hops/target.ts';
import type { Command } from './programs.ts';
import USER_SHELL from './sh/programs/user-shell.sh';

/** Starts the account's own shell. In a container that is no login shell, which would replace the image's PATH. */
export const userShell = ({ hops }: Target, cwd = ''): Command => ({
  script: USER_SHELL,
  args: [cwd, ...(hops.at(-1)?.entersAccount ? ['-l'] : [])],
});
