import { plainLine } from '../base/text.ts';
import type { Machine } from './machine.ts';
import DESCRIBE from './sh/environment/describe.sh';

/** What a command in a target starts with, before any login file has run. */
export interface Environment {
  /** Of bash, or else of sh. */
  readonly shellPath: string;
  readonly hasRipgrep: boolean;
  readonly temporaryFolder: string;
}

/** One round trip. */
export async function describeEnvironment(machine: Machine): Promise<Environment> {
  const { stdout } = await machine.run({ script: DESCRIBE });
  const [shell = '', ripgrep, temporaryFolder = ''] = stdout.toString().split('\0');
  return {
    shellPath: plainLine(shell, 4096),
    hasRipgrep: Boolean(ripgrep),
    temporaryFolder,
  };
}
