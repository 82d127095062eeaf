import { createForCaller } from '../actions/leases.ts';
import { unlessAborted } from '../base/abort.ts';
import { EnvhopError } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { visibleLines } from '../base/visible.ts';
import { resolveTarget } from '../hops/names.ts';
import { parseTarget, type Target } from '../hops/target.ts';
import { endLease } from '../leases/end.ts';
import { describeLimits } from '../leases/wording.ts';
import type { Connection, ConnectOptions } from './api.d.ts';
import { type Checked, check, checkCommand, SCHEMAS } from './arguments.ts';
import { Calls, withCode } from './calls.ts';
import { readFile, writeFile } from './files.ts';
import { forward } from './forward.ts';
import { findJob, listJobs, startJob } from './jobs.ts';
import { removeLease } from './lease.ts';
import { Place, type PlaceOptions } from './place.ts';
import { ASYNC_DISPOSE, keepingAlive, noteListeners } from './program.ts';
import { run } from './run.ts';
import { shareMachines } from './shared-machines.ts';
import { spawn } from './spawn.ts';
import { pull, push } from './sync.ts';

export async function connect(text: string, options: ConnectOptions = {}): Promise<Connection> {
  if (process.platform === 'win32')
    throw new EnvhopError('unsupported', 'envhop does not run on Windows itself. Run this program inside WSL.');
  const { signal, onNote, ...rest } = check('options', options, SCHEMAS.connect);
  const target = resolveTarget(check('target', text, SCHEMAS.name));
  // Later, so that a fault of the listener's is the program's own, and cannot break a call halfway.
  const say = (message: string) => void (onNote && queueMicrotask(() => onNote(visibleLines(message))));
  return new Calls(target.id).start(signal, (stop) => open(target, { ...rest, say }, stop));
}

/** Runs when a connection's calls have ended, while its links are still open. */
type OnClose = (place: Place) => Promise<void>;

async function open(target: Target, options: PlaceOptions, signal: AbortSignal, onClose?: OnClose) {
  const { machines, release } = shareMachines(target);
  const hear = (message: string) => options.say(message);
  noteListeners.add(hear);
  const letGo = () => release().finally(() => noteListeners.delete(hear));
  try {
    const place = await unlessAborted(Place.open(machines, target, options), signal);
    return connectionTo(place, onClose, letGo);
  } catch (error) {
    await letGo();
    throw error;
  }
}

function connectionTo(place: Place, onClose: OnClose | undefined, letGo: () => Promise<void>): Connection {
  const calls = new Calls(place.target.id);
  const leases = new Set<Connection>();
  let closing: Promise<void> | undefined;

  async function shutDown(): Promise<void> {
    place.close();
    await calls.close();
    const outcomes = await Promise.allSettled([...leases].map((lease) => lease.close()));
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    try {
      // A lease that is kept for its work must not go with the one that it is in.
      if (failure) throw failure.reason;
      await onClose?.(place);
    } catch (error) {
      throw withCode(error);
    } finally {
      await letGo();
    }
  }

  function close(): Promise<void> {
    // Only the first caller hears of a failure, so that an `await using` does not throw what was handled.
    if (closing) return closing.catch(dropError('closing a connection again'));
    closing = keepingAlive(shutDown());
    return closing;
  }

  async function lease({ keep, signal: _, ...request }: Checked<'lease'>, signal: AbortSignal): Promise<Connection> {
    const { say, setup } = place.options;
    const created = await createForCaller(place.machines, place.target, request, { signal, say });
    const onLeaseClose: OnClose = async (inLease) => {
      try {
        if (!keep) await removeLease(inLease, created);
      } finally {
        // Only now, so that closing the host waits for a lease that is still bringing its work home.
        leases.delete(connection);
      }
    };
    const connection = await open(parseTarget(created.id), { say, setup }, signal, onLeaseClose).catch(
      async (error) => {
        await endLease(place.machines, created, { pull: false }).catch(
          dropError('removing a lease that was not entered'),
        );
        throw error;
      },
    );
    leases.add(connection);
    say(`Created ${created.id}. ${describeLimits(created)}`);
    return connection;
  }

  // Each is async, so that a wrong argument rejects as any other failure does.
  return {
    target: place.target.id,
    cwd: place.cwd,
    async run(command, options = {}) {
      const [what, how] = [checkCommand(command), check('options', options, SCHEMAS.run)];
      return calls.start(how.signal, (signal) => run(place, what, how, signal));
    },
    spawn: async (command, options = {}) =>
      spawn(place, calls, checkCommand(command), check('options', options, SCHEMAS.start)),
    async readFile(path, options = {}) {
      const [file, how] = [check('path', path, SCHEMAS.name), check('options', options, SCHEMAS.read)];
      return calls.start(how.signal, (signal) => readFile(place, file, how.maxBytes, signal));
    },
    async writeFile(path, content, options = {}) {
      const [file, how] = [check('path', path, SCHEMAS.name), check('options', options, SCHEMAS.abortable)];
      const bytes = check('content', content, SCHEMAS.bytes);
      return calls.start(how.signal, (signal) => writeFile(place, file, bytes, signal));
    },
    startJob: async (command, options = {}) =>
      startJob(place, calls, checkCommand(command), check('options', options, SCHEMAS.start)),
    job: async (id) => findJob(place, calls, check('id', id, SCHEMAS.name)),
    jobs: () => listJobs(place, calls, ({ detached }) => detached),
    forward: async (port, options = {}) =>
      forward(place, calls, check('port', port, SCHEMAS.port), check('options', options, SCHEMAS.forward)),
    async push(options = {}) {
      const how = check('options', options, SCHEMAS.push);
      return calls.start(how.signal, (signal) => push(place, how, signal));
    },
    async pull(options = {}) {
      const how = check('options', options, SCHEMAS.pull);
      return calls.start(how.signal, (signal) => pull(place, how, signal));
    },
    async lease(options) {
      const how = check('options', options, SCHEMAS.lease);
      return calls.start(how.signal, (signal) => lease(how, signal));
    },
    close,
    [ASYNC_DISPOSE]: close,
  };
}
