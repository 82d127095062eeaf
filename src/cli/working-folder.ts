import type { Machine } from '../machine/machine.ts';
import { type Command, notEmpty } from './command.ts';

export const declareCwd = (command: Command): Command =>
  command.option('--cwd <dir>', "The working folder there; quote a '~' to mean the home there", notEmpty);

/** Checked ahead, so that a missing folder is envhop's failure and not an exit code of the command's. */
export const resolveCwd = async (machine: Machine, cwd: string | undefined): Promise<string | undefined> =>
  cwd === undefined ? undefined : machine.resolveFolder(cwd);
