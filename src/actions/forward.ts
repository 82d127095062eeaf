import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../base/error.ts';
import type { Forward } from '../forward/forward.ts';
import type { Target } from '../hops/target.ts';
import { AGENT_VARIABLE } from '../policy/agent.ts';
import { denies, readGrants } from '../policy/grants.ts';
import { type Controlled, serveControl } from '../threads/control.ts';
import { hasEnded } from '../threads/control-client.ts';
import { requireGrant } from './enter.ts';

const CHECK_MS = 1000;

/** Lets `envhop status` list the forwards of a process that has no threads, until it exits or `stop` aborts. */
export function showInStatus(forwards: Iterable<Forward>, stop?: AbortSignal): Promise<void> {
  const controlled: Controlled = {
    client: 'forward',
    forwards: () => [...forwards].map(({ status }) => status),
    threads: () => [],
    mayUse: () => 'unasked',
    switchThread: () => Promise.reject(new EnvhopError('not-found', '`envhop forward` has no thread.')),
  };
  return serveControl(controlled, stop);
}

/** An agent's forward needs its grant and its agent. The person's ends at a new denial, since agents can use it too. */
export async function watchPermission(target: Target, signal: AbortSignal): Promise<never> {
  const isDenied = () => readGrants().some((grant) => denies(grant, target.id));
  const socket = process.env[AGENT_VARIABLE];
  let wasDenied = isDenied();
  // A sandbox may hide the socket from the start.
  const hadSocket = socket && existsSync(socket);
  for (;;) {
    await sleep(CHECK_MS, undefined, { signal });
    if (!isDenied()) wasDenied = false;
    else if (!wasDenied) throw new EnvhopError('denied', `${target.id} was denied, so its forwards are closed.`);
    if (hadSocket && (await hasEnded(socket)))
      throw new EnvhopError('cancelled', 'The agent has ended, so its forwards are closed.');
    await requireGrant(target);
  }
}
