import { requireGrant } from '../actions/enter.ts';
import { showInStatus, watchPermission } from '../actions/forward.ts';
import { messageOf } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { Forward as OpenForward } from '../forward/forward.ts';
import { Route } from '../forward/route.ts';
import { urlOf } from '../forward/status.ts';
import { LOCAL } from '../hops/target.ts';
import { refuseAgent } from '../policy/agent.ts';
import type { Forward } from './api.d.ts';
import type { Checked } from './arguments.ts';
import type { Calls } from './calls.ts';
import type { Place } from './place.ts';
import { ASYNC_DISPOSE } from './program.ts';

/** A process has one entry in `envhop status`, for as long as it has a forward. */
const open = new Set<OpenForward>();
let shown: { readonly ready: Promise<void>; readonly stop: AbortController } | undefined;

/** It is a pending call until it closes, so it keeps the process alive as a server does. */
export function forward(place: Place, calls: Calls, port: number, options: Checked<'forward'>): Promise<Forward> {
  const { listenOn: named, reverse } = options;
  if (reverse) refuseAgent('a reverse forward');
  const { machines, target } = place;
  const { say } = place.options;
  const [here, there] = [new Route(machines, LOCAL), new Route(machines, target, (at) => requireGrant(target, at))];
  const [from, to] = reverse ? [there, here] : [here, there];
  const closing = new AbortController();
  const close = async () => {
    closing.abort();
    await Promise.allSettled([closed]);
  };
  const keepOpen = async (signal: AbortSignal, onOpen: (forward: Forward) => void) => {
    const { forward } = await OpenForward.open({ from, to, port, named });
    let reason = 'closed';
    try {
      await show(forward.on('problem', (message) => say(message)));
      signal.throwIfAborted();
      const listening = reverse ? forward.status.targetPort : forward.status.localPort;
      onOpen({ port: listening, url: urlOf(listening), close, [ASYNC_DISPOSE]: close });
      await watchPermission(target, signal);
    } catch (error) {
      if (!signal.aborted) reason = `closed: ${messageOf(error)}`;
      if (!signal.aborted) say(messageOf(error));
      throw error;
    } finally {
      forward.close(reason);
      hide(forward);
    }
  };
  let closed: Promise<void>;
  return new Promise((resolve, reject) => {
    closed = calls.start(closing.signal, (signal) => keepOpen(signal, resolve));
    closed.catch(reject);
  });
}

function show(forward: OpenForward): Promise<void> {
  open.add(forward);
  if (!shown) {
    const stop = new AbortController();
    shown = { stop, ready: showInStatus(open, stop.signal).catch(dropError('letting `envhop status` list forwards')) };
  }
  return shown.ready;
}

function hide(forward: OpenForward): void {
  open.delete(forward);
  if (open.size > 0) return;
  shown?.stop.abort();
  shown = undefined;
}
