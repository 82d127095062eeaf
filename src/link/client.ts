import { spawn } from 'node:child_process';
import { connect, Socket } from 'node:net';
import { Readable, type Writable } from 'node:stream';
import { Reader } from '../base/reader.ts';
import { thisProcess } from '../base/this-process.ts';
import { dropError } from '../base/trace.ts';

/** The process on this machine that takes the first hop. */
export interface Client {
  readonly stdin: Writable;
  readonly stdout: Reader;
  readonly stderr: Reader;
  /** Settles when it has exited. */
  readonly ended: Promise<void>;
  /** How much has been written to its stdin. */
  bytesGiven(): number;
  /** Why it did not start, if it did not. */
  spawnError(): string;
  /** Ends it at once. The far end sees its stdin close. */
  destroy(): void;
}

export function startClient([program = '', ...args]: readonly string[]): Client {
  // In a session of its own, the client neither gets the terminal's Ctrl-C nor draws a prompt over an agent's screen.
  const child = spawn(program, args, { detached: true });
  let spawnError = '';
  const ended = new Promise<void>((resolve) => {
    child.once('exit', () => resolve());
    child.on('error', (error) => {
      spawnError = error.message;
      resolve();
    });
  });
  // A write to a dead client fails; its readers see the end and report it.
  child.stdin.on('error', dropError('writing to a client'));
  // A stopped client takes the signal only once it runs again.
  const kill = () => child.kill() && child.kill('SIGCONT');
  if (thisProcess.isOwn) {
    process.setMaxListeners(0).once('exit', kill);
    void ended.then(() => process.off('exit', kill));
  } else {
    // The client ends by itself when this process has gone, since its stdin closes.
    child.unref();
    for (const stream of [child.stdin, child.stdout, child.stderr]) if (stream instanceof Socket) stream.unref();
  }
  return {
    stdin: child.stdin,
    stdout: new Reader(child.stdout),
    stderr: new Reader(child.stderr),
    ended,
    bytesGiven: () => (child.stdin instanceof Socket ? child.stdin.bytesWritten : 0) ?? 0,
    spawnError: () => spawnError,
    destroy() {
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      kill();
    },
  };
}

/** The same for a socket on which a client that is running already takes requests. */
export function connectClient(path: string): Client {
  const socket = connect(path).on('error', dropError('using a control socket'));
  if (!thisProcess.isOwn) socket.unref();
  return {
    stdin: socket,
    stdout: new Reader(socket),
    stderr: new Reader(Readable.from([])),
    ended: new Promise((resolve) => socket.once('close', () => resolve())),
    bytesGiven: () => socket.bytesWritten ?? 0,
    spawnError: () => '',
    destroy: () => socket.destroy(),
  };
}
