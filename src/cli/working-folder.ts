import { homedir } from 'node:os';
import { hasCode, messageOf, reworded } from '../base/error.ts';
import type { Machine } from '../machine/machine.ts';
import { type Command, notEmpty } from './command.ts';

export const declareCwd = (command: Command): Command =>
  command.option('--cwd <dir>', "The working folder there; quote a '~' to mean the home there", notEmpty);

/** Checked ahead, so that a missing folder is envhop's failure and not an exit code of the command's. */
export async function resolveCwd(machine: Machine, cwd: string | undefined): Promise<string | undefined> {
  if (cwd === undefined) return undefined;
  return machine.resolveFolder(cwd).catch((error: unknown) => {
    if (!hasCode(error, 'not-found') || !machine.parent || !`${cwd}/`.startsWith(`${homedir()}/`)) throw error;
    throw reworded(
      error,
      `${messageOf(error)} Your shell takes ~ for the home folder here: quote it to mean the one there.`,
    );
  });
}
