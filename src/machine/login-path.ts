import { quote } from '../base/quote.ts';

/**
 * Adds folders to the end of PATH for a command of the form `SHELL -lc SCRIPT`. That must happen after the login files
 * have run, since Debian's reset PATH. Any other command, or one for a shell with another syntax, is left as it is.
 */
export function withPathAfterLogin(argv: readonly string[], folders: readonly string[]): readonly string[] {
  const [shell = '', option, script] = argv;
  const applies = option === '-lc' && argv.length === 3 && /(^|\/)(ba|da|z|k|mk)?sh$/.test(shell);
  return applies && folders.length > 0 ? [shell, option, `PATH="$PATH":${quote(folders.join(':'))}; ${script}`] : argv;
}
