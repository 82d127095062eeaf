// A target's account, as sshd gives it to a client.
import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import type { Machine } from './machine.ts';
import DESCRIBE from './sh/account/describe.sh';
import { runStep } from './steps.ts';
import { lineInUserShell, userShell } from './user-shell.ts';

export interface Account {
  readonly machine: Machine;
  /** Where commands and relative paths start: the home folder, if there is one. */
  readonly folder: string;
  readonly umask: number;
  /** The path of OpenSSH's SFTP server, if the target has it. */
  readonly sftpServer: string | undefined;
}

export async function openAccount(machine: Machine): Promise<Account> {
  const report = await runStep(machine, 'look at the account', { script: DESCRIBE });
  const [, folder, umask, sftpServer] = /^(\/[^\0]*)\0([0-7]{1,4})\0([^\0]*)\0$/.exec(report) ?? [];
  if (!folder || !umask) throw new EnvhopError('bad-reply', `The report of ${machine.target.id} made no sense.`);
  return { machine, folder, umask: Number.parseInt(umask, 8), sftpServer: sftpServer || undefined };
}

/** The argv that has the account's shell run a line, or with none read its commands. */
export function shellArgv({ machine, folder }: Account, line?: string): string[] {
  const { script, args } = line === undefined ? userShell(machine.target, folder) : lineInUserShell(line, folder);
  return scriptArgv(script, ...args);
}
