import { type ParseArgsConfig, parseArgs } from 'node:util';
import { EnvhopError, messageOf } from '../base/error.ts';
import { plainLine } from '../base/text.ts';

export class UsageError extends EnvhopError {
  override readonly name = 'UsageError';
}

export function parseFlags<const Options extends NonNullable<ParseArgsConfig['options']>>(
  command: string,
  args: string[],
  options: Options,
) {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    const problem = plainLine(messageOf(error).split('. ')[0] ?? '');
    throw new UsageError(`${problem}. See \`envhop ${command} --help\`.`);
  }
}

/** Parts envhop's own words from the command that follows `--`. */
export function splitAtCommand(args: readonly string[]): [own: string[], argv: string[]] {
  const at = args.includes('--') ? args.indexOf('--') : args.length;
  return [args.slice(0, at), args.slice(at + 1)];
}

/** For reading an argument with code that knows nothing of the command line. */
export function asUsage<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof EnvhopError ? new UsageError(error.message, { cause: error }) : error;
  }
}
