import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { EnvhopError } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';

const OWN_ARGUMENTS = '/proc/self/cmdline';

/** Exits with 2, as does any other error of this code. */
export class UsageError extends EnvhopError {
  override readonly name = 'UsageError';

  constructor(message: string, options?: ErrorOptions) {
    super('usage', message, options);
  }
}

/** Node puts U+FFFD in the place of bytes that are not UTF-8. Only Linux lets that be told from a typed U+FFFD. */
export function refuseAlteredWords(words: readonly string[]): void {
  const altered = words.find((word) => word.includes('\ufffd'));
  if (altered === undefined || !existsSync(OWN_ARGUMENTS) || isUtf8(readFileSync(OWN_ARGUMENTS))) return;
  const advice = 'Send it on stdin, or let a pattern in a shell there match it.';
  throw new UsageError(`Nothing ran: "${visibleLine(altered, 80)}" is not UTF-8, and would arrive changed. ${advice}`);
}

/** For reading an argument with code that knows nothing of the command line. */
export function asUsage<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof EnvhopError ? new UsageError(error.message, { cause: error }) : error;
  }
}
