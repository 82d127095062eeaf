// Joins a process in the target to a session's channel.
import type { EventEmitter } from 'node:events';
import { constants } from 'node:os';
import type { ServerChannel } from 'ssh2';
import { dropError } from '../base/trace.ts';
import type { Process } from '../machine/programs.ts';
import type { Output } from './output.ts';
import { END_OF_WRITE, SIGNAL } from './ssh2-internals.ts';

export interface CommandChannel {
  readonly session: EventEmitter;
  readonly channel: ServerChannel;
  readonly output: Output;
  /** Aborted when the client has closed the channel, or has gone. */
  readonly closed: AbortSignal;
  /** A terminal's input has no end. */
  readonly isTerminal: boolean;
}

/** Returns the exit status, or `undefined` if the client left first. */
export async function runOnChannel(starting: Promise<Process>, on: CommandChannel): Promise<number | undefined> {
  const { session, channel, output, closed } = on;
  let isRead = true;
  session.once(`request:${END_OF_WRITE}`, () => {
    isRead = false;
  });
  session.on(`request:${SIGNAL}`, (name: string) => {
    const signal = `SIG${name}`;
    if (isSignal(signal)) starting.then((child) => child.kill(signal)).catch(dropError('passing a signal on'));
  });

  const child = await starting;
  let hasEnded = false;
  void Promise.allSettled([child.status]).then(() => {
    hasEnded = true;
  });
  let hangingUp: Promise<void> | undefined;
  // Its process id may be another's once it has ended.
  const hangUp = () => (hangingUp ??= hasEnded ? undefined : child.hangUp().catch(dropError('hanging up')));

  channel.pipe(child.stdin, { end: !on.isTerminal });
  const ending = Promise.all([
    child.status,
    each(child.stdout.rest(), (bytes) => (isRead ? output.toStdout(bytes) : hangUp())),
    each(child.stderr, output.toStderr),
  ]);
  try {
    const [status] = (await Promise.race([ending, whenAborted(closed)])) ?? [];
    if (status === undefined) await hangUp();
    return status;
  } finally {
    child.destroy();
  }
}

async function each(pieces: AsyncIterable<Buffer>, take: (bytes: Buffer) => unknown): Promise<void> {
  for await (const bytes of pieces) await take(bytes);
}

const isSignal = (name: string): name is NodeJS.Signals => Object.hasOwn(constants.signals, name);

export const whenAborted = (signal: AbortSignal): Promise<undefined> =>
  new Promise((resolve) => {
    if (signal.aborted) resolve(undefined);
    else signal.addEventListener('abort', () => resolve(undefined), { once: true });
  });
