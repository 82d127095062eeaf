import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import { readSettings } from '../../config/settings.ts';
import type { Machines } from '../../machine/machines.ts';
import { withMachines } from '../linking.ts';

/** For what no hop's limit covers, such as a folder on a mount that hangs. */
const EXTRA_SECONDS = 5;

/** Someone has pressed Tab, and is waiting. So these links ask no question, and give up soon. */
export function withoutWaiting<Result>(
  work: (machines: Machines, seconds: number) => Promise<Result>,
): Promise<Result> {
  const seconds = readSettings().completionSeconds;
  const options = { mayPrompt: false, oneStream: true, connectSeconds: seconds };
  const tooLate = sleep((seconds + EXTRA_SECONDS) * 1000).then(() =>
    Promise.reject(new EnvhopError('timed-out', 'The target took too long. Raise completion_timeout in config.toml.')),
  );
  return Promise.race([withMachines((machines) => work(machines, seconds), options), tooLate]);
}
