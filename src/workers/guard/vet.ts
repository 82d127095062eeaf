import { parseTarget } from '../../hops/target.ts';
import type { Vet } from '../../threads/launch-options.ts';
import { Denial } from './denial.ts';
import { judgeEvent } from './event.ts';
import { viewOf } from './remote-view.ts';
import { readWorkerSettings } from './worker-settings.ts';

/** The guard inside the envhop that runs a worker in a target, where it reads the branch over the link in use. */
export function workersVet(): Vet | undefined {
  const worker = readWorkerSettings();
  if (!worker?.remote) return undefined;
  const { target } = worker.remote;
  return async (event, machines) => {
    try {
      await judgeEvent(JSON.stringify(event), worker, viewOf(machines.to(parseTarget(target))));
      return undefined;
    } catch (error) {
      if (error instanceof Denial) return error.message;
      throw error;
    }
  };
}
