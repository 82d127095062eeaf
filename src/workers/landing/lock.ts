import { join } from 'node:path';
import { holdLocks } from '../../machine/local-helpers.ts';
import { BusyError } from '../busy.ts';

/**
 * Returns the function that frees the lock. envhop's own landings queue on one file. The other is the protocol's, which
 * other tools hold too. Without `flock` landings are still safe: the push of the slower one fails, and it starts again.
 */
export async function lockLanding(commonDir: string, onWait: () => void, stop: AbortSignal): Promise<() => void> {
  const shared = process.env.CR_LAND_LOCK || join(commonDir, 'cr-land.lock');
  const unlock = await holdLocks({ queue: join(commonDir, 'envhop-land.lock'), shared, onWait, stop });
  if (unlock) return unlock;
  throw new BusyError(`Another landing holds ${shared}. Try again when it has ended.`);
}
