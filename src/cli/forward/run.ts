import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { requireGrant } from '../../actions/enter.ts';
import { showInStatus, watchPermission } from '../../actions/forward.ts';
import { EnvhopError, hasCode, messageOf, reworded } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { Forward } from '../../forward/forward.ts';
import { isRefusedLogin, Route } from '../../forward/route.ts';
import { describeForward } from '../../forward/status.ts';
import { LOCAL, type Target } from '../../hops/target.ts';
import type { Machines } from '../../machine/machines.ts';
import { printJsonLine, warn } from '../print.ts';

export interface Ports {
  readonly port: number;
  /** The one to listen on. */
  readonly named: number | undefined;
}

interface Request {
  readonly machines: Machines;
  readonly target: Target;
  readonly ports: readonly Ports[];
  readonly reverse?: boolean;
  readonly json?: boolean;
}

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 5000;

/** Keeps the forwards open until `stop`. Rejects if they cannot go on. */
export async function runForwards(request: Request, stop: AbortSignal): Promise<void> {
  const { machines, target } = request;
  const route = new Route(machines, target, (open) => requireGrant(target, open));
  const forwards: Forward[] = [];
  const over = new AbortController();
  const run = async () => {
    const permission = watchPermission(target, over.signal);
    await Promise.race([permission, openAll(request, route, forwards)]);
    await Promise.race([permission, stayConnected(route, over.signal)]);
  };
  let reason = 'closed';
  try {
    await Promise.race([once(stop, 'abort'), run()]);
  } catch (error) {
    reason = `closed: ${messageOf(error)}`;
    throw error;
  } finally {
    over.abort();
    for (const forward of forwards) forward.close(reason);
  }
}

/** Nothing is printed unless all could be opened. The lines are in the order of the arguments. */
async function openAll({ machines, target, ports, reverse, json }: Request, route: Route, forwards: Forward[]) {
  const here = new Route(machines, LOCAL);
  const [from, to] = reverse ? [route, here] : [here, route];
  const opened = new Map<Ports, Forward>();
  const unanswered: number[] = [];
  // A port that was named goes first, so that no other takes it.
  for (const wanted of ports.toSorted((a, b) => Number(!a.named) - Number(!b.named))) {
    const { port, named } = wanted;
    const { forward, isAnswered } = await Forward.open({ from, to, port, named }).catch((error: unknown) => {
      if (!named || !hasCode(error, 'conflict', 'no-permission')) throw error;
      throw reworded(error, `${messageOf(error)} Name another, or write ${port} alone to have one chosen.`);
    });
    forwards.push(forward.on('problem', (message) => warn(message)));
    opened.set(wanted, forward);
    if (!isAnswered) unanswered.push(port);
  }
  await showInStatus(forwards).catch(dropError('letting `envhop status` list forwards'));
  for (const { status } of ports.flatMap((wanted) => opened.get(wanted) ?? [])) {
    if (json) printJsonLine(status);
    else console.log(describeForward(status));
  }
  const where = reverse ? 'on this machine' : `in ${target.id}`;
  for (const port of unanswered) warn(`Nothing listens on port ${port} ${where} yet. The forward stays open.`);
}

/** Tells the person of a lost link, and has the next one ready before anybody calls. */
async function stayConnected(route: Route, signal: AbortSignal): Promise<never> {
  for (let machine = await route.reach(); ; ) {
    await (await machine.open()).lost;
    signal.throwIfAborted();
    warn(`Lost the link to ${route.target.id}. The ports stay as they are, and envhop is reconnecting.`);
    const told = new Set<string>();
    for (let tries = 1; machine.failure; tries++) {
      machine = await route.reach().catch(async (error: unknown) => {
        if (isRefusedLogin(error)) throw error;
        // Such as a container that has stopped, which the person has to start again.
        if (error instanceof EnvhopError && !error.retryable && !told.has(error.message)) warn(error.message);
        told.add(messageOf(error));
        await sleep(Math.min(tries * FIRST_PAUSE_MS, LONGEST_PAUSE_MS), undefined, { signal });
        return machine;
      });
    }
    warn(`${route.target.id} is back.`);
  }
}
