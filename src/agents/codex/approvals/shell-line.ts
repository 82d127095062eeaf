// Codex gives a command as the quoted argv `SHELL -lc SCRIPT`.
import { parse } from 'unbash';

/** The model may name any program as the shell, such as one that it has just written. */
const SYSTEM_SHELL = /^((\/usr(\/local)?|\/opt\/homebrew)?\/bin\/)?(ba|da|z)?sh$/;

/** The script, or the whole argv if it has another form. */
export const scriptOf = (quotedArgv: string): string => split(quotedArgv)?.script ?? quotedArgv;

/** The script, if one of the system's shells runs it. */
export function shellLineOf(quotedArgv: string): string | undefined {
  const { shell = '', script } = split(quotedArgv) ?? {};
  return SYSTEM_SHELL.test(shell) ? script : undefined;
}

function split(quotedArgv: string): { shell: string; script: string } | undefined {
  const command = parse(quotedArgv).commands[0]?.command;
  if (command?.type !== 'Command') return undefined;
  const [option, script, extra] = command.args;
  const isScript = /^-l?c$/.test(option?.text ?? '') && script?.type === 'Word' && !extra;
  return isScript ? { shell: command.name?.value ?? '', script: script.value } : undefined;
}
