// Whether bubblewrap can make a sandbox in a Linux target. Each function returns why not, or nothing if it can.
import { readFile } from 'node:fs/promises';
import { plainLine } from '../base/text.ts';
import type { Machine } from './machine.ts';
import type { Result } from './programs.ts';
import CHECK_NAMESPACES from './sh/bwrap/check-namespaces.sh';
import SEND_AND_TRY from './sh/bwrap/send-and-try.sh';
import TRY from './sh/bwrap/try.sh';
import { outputOf } from './sh/cache/steps.ts';

const CANNOT_WRITE = 99;

/** Tries one that is in the target, by its name or path. */
export const tryBwrap = async (machine: Machine, program: string): Promise<string | undefined> =>
  problemIn(await machine.run({ script: TRY, args: [program] }));

/** Tries a `file` of this machine's, by way of `folder` in the target. */
export async function trySentBwrap(machine: Machine, file: string, folder: string): Promise<string | undefined> {
  const result = await machine.runLong({ script: SEND_AND_TRY, args: [folder] }, { input: await readFile(file) });
  if (result.status === CANNOT_WRITE) outputOf(result);
  return problemIn(result);
}

/** Needs no bwrap. It finds a reason only where none could work, so finding none promises nothing. */
export async function checkNamespaces(machine: Machine): Promise<string | undefined> {
  const reason = plainLine((await machine.run({ script: CHECK_NAMESPACES })).stdout.toString(), 100);
  return reason ? `no user namespace can be created: ${reason}` : undefined;
}

const problemIn = ({ status, stderr }: Result): string | undefined =>
  status === 0 ? undefined : stderr.trim() || `exit ${status}`;
