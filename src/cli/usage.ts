import { EnvhopError } from '../base/error.ts';

/** Exits with 2, as does any other error of this code. */
export class UsageError extends EnvhopError {
  override readonly name = 'UsageError';

  constructor(message: string, options?: ErrorOptions) {
    super('usage', message, options);
  }
}

/** For reading an argument with code that knows nothing of the command line. */
export function asUsage<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof EnvhopError ? new UsageError(error.message, { cause: error }) : error;
  }
}
