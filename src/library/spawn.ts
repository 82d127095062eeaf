import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../base/abort.ts';
import { dropError, traceDropped } from '../base/trace.ts';
import type { Machine } from '../machine/machine.ts';
import { Mask } from '../machine/masking.ts';
import type { Process as Child } from '../machine/programs.ts';
import type { Command, Process } from './api.d.ts';
import type { Checked } from './arguments.ts';
import { type Calls, withCode } from './calls.ts';
import { hiddenValues, labelOf, type Place } from './place.ts';

/** A caller may leave this much of an output unread, as it does a short stderr. */
const UNREAD_BYTES = 1 << 20;
/** How long a command may take to act on SIGTERM. */
const GRACE_MS = 2000;

type Streams = Record<'stdin' | 'stdout' | 'stderr', PassThrough>;

/** The command has streams of its own, as that of `envhop exec` has, so each byte passes at once. */
export function spawn(place: Place, calls: Calls, command: Command, options: Checked<'start'>): Promise<Process> {
  const event = { action: 'command', detail: labelOf(command) } as const;
  return new Promise((resolve, reject) => {
    const exited: Promise<number> = calls.start(options.signal, (signal) => {
      const work = async (machine: Machine) => {
        const { child, masked } = await start(place, machine, command, options, signal);
        const streams = { stdin: newStream(), stdout: newStream(UNREAD_BYTES), stderr: newStream(UNREAD_BYTES) };
        resolve({ ...streams, wait: () => exited });
        return join(machine, child, streams, new Mask(hiddenValues(masked)), signal);
      };
      return place.logged(event, signal, work, (status) => `exit ${status}`);
    });
    exited.catch(reject);
  });
}

/** An error on a stream that nobody reads must not end the program. `wait` has it too. */
const newStream = (readableHighWaterMark?: number): PassThrough =>
  new PassThrough({ readableHighWaterMark }).on('error', dropError("using a command's stream"));

async function start(place: Place, machine: Machine, command: Command, options: Checked<'start'>, signal: AbortSignal) {
  const { cwd, env, masked } = await place.prepare(machine, options, signal);
  // The folder is checked ahead, so that a missing one is an error and not an exit code.
  const ahead = Promise.all([machine.open(), machine.resolveFolder(cwd), machine.prepareJobs()]);
  const [{ facts }, folder] = await unlessAborted(ahead, signal);
  const argv = typeof command === 'string' ? [facts.shell, '-lc', ` ${command}`] : command;
  const [shell = '', ...wrapped] = (await machine.loginEnvironment()).wrap({ argv, env });
  // The caller's PATH need not lead to the shell that starts the command.
  const found = options.env?.PATH === undefined ? undefined : await machine.findProgram(shell);
  signal.throwIfAborted();
  return { child: await machine.spawn([found ?? shell, ...wrapped], { cwd: folder, env }), masked };
}

/** Returns the exit code, once all output has been handed over. */
async function join(machine: Machine, child: Child, streams: Streams, mask: Mask, signal: AbortSignal) {
  const { stdin, stdout, stderr } = streams;
  let [hasEnded, hasHungUp] = [false, false];
  // As in a pipeline whose reader has left. Its process id may be another's once it has ended.
  const hangUp = () => {
    if (hasEnded || hasHungUp || signal.aborted) return;
    hasHungUp = true;
    child.hangUp().catch(dropError('hanging up'));
  };
  const exited = child.status.finally(() => {
    hasEnded = true;
  });
  stdin.pipe(child.stdin);
  try {
    const passing = [passOn(child.stdout.rest(), stdout, mask, hangUp), passOn(child.stderr, stderr, mask)];
    const [status] = await unlessAborted(Promise.all([exited, ...passing]), signal);
    for (const output of [stdout, stderr]) output.end();
    return status;
  } catch (error) {
    // Half of an output must not pass for the whole.
    for (const output of [stdout, stderr]) output.destroy(withCode(error));
    if (!hasEnded && machine.isConnected) await end(child).catch(dropError('ending a command'));
    throw error;
  } finally {
    stdin.unpipe().resume();
    child.destroy();
  }
}

/** Reads on when the reader has left, since the exit code comes behind the output. */
async function passOn(chunks: AsyncIterable<Buffer>, output: PassThrough, mask: Mask, onUnread?: () => void) {
  const hide = mask.isEmpty ? (chunk: Buffer = Buffer.alloc(0)) => chunk : mask.stream();
  try {
    for await (const chunk of chunks) {
      if (output.destroyed) onUnread?.();
      else if (!output.write(hide(chunk))) await hasRoom(output);
    }
  } catch (error) {
    // The missing exit code says that the link was lost.
    traceDropped("reading a command's output", error);
  }
  output.write(hide());
}

function hasRoom(output: PassThrough): Promise<void> {
  return new Promise((resolve) => {
    const done = () => resolve(void output.off('drain', done).off('close', done));
    output.on('drain', done).on('close', done);
  });
}

async function end(child: Child): Promise<void> {
  await child.kill('SIGTERM');
  const hasEnded = await Promise.race([child.status.then(() => true), sleep(GRACE_MS, false, { ref: false })]);
  if (!hasEnded) await child.kill('SIGKILL');
}
