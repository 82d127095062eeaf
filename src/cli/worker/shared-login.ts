// A turn in a target takes several envhops, and only the first has a terminal on which to ask for a second factor.
import { newNonce } from '../../base/nonce.ts';
import { disconnectGroup, GROUP_VARIABLE } from '../../machine/connections.ts';

/** The envhops that `work` starts share one login, which ends with `work` unless that has passed it on. */
export async function sharingLogin<Result>(work: () => Promise<Result>, group = newNonce()): Promise<Result> {
  process.env[GROUP_VARIABLE] = group;
  try {
    return await work();
  } finally {
    if (process.env[GROUP_VARIABLE]) await disconnectGroup(group);
    delete process.env[GROUP_VARIABLE];
  }
}

/** A detached turn is under way, and will close the login itself. */
export function passLoginOn(): void {
  delete process.env[GROUP_VARIABLE];
}

/** For that turn. */
export const takingLoginOver = <Result>(work: () => Promise<Result>): Promise<Result> =>
  sharingLogin(work, process.env[GROUP_VARIABLE]);
