import { EnvhopError } from '../base/error.ts';

/** Another process holds the lock. Nothing was done, and the same command can be tried later. */
export class BusyError extends EnvhopError {
  override readonly name = 'BusyError';

  constructor(message: string) {
    super('busy', message);
  }
}

/** The protocol's exit code for that: EX_TEMPFAIL. */
export const BUSY = 75;
