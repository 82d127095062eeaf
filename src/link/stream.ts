import { Readable, type Writable } from 'node:stream';
import { newNonce } from '../base/nonce.ts';
import { type Reader, tailOf } from '../base/reader.ts';
import type { Script, ScriptCall } from '../base/script.ts';
import { dropError, trace } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import type { Channel } from './dial.ts';
import { DisconnectMessages } from './disconnect-messages.ts';
import { LinkLostError } from './errors.ts';
import STREAM from './scripts/stream.sh';
import { withoutTrailer } from './trailer.ts';

/** A script that runs beside the link with streams of its own. Both outputs must be read. */
export interface SideStream {
  /** In the target, of the shell that runs the script. */
  readonly pid: string;
  readonly stdin: Writable;
  readonly stdout: Reader;
  readonly stderr: Readable;
  /** The script's exit status, as the target saw it. Rejects if the link ended first. */
  readonly status: Promise<number>;
  /** Signals all that the script started. Ending its client would leave those processes running. */
  kill(signal: NodeJS.Signals): Promise<void>;
  destroy(): void;
}

const FIRST_SIGNAL_CODE = 129;

/** What a stream needs of its link. */
interface StreamLink {
  dial(call: ScriptCall): Promise<Channel>;
  signal(signal: NodeJS.Signals, pid: string): Promise<void>;
}

export async function openStream(
  target: Target,
  script: Script,
  args: readonly string[],
  link: StreamLink,
): Promise<SideStream> {
  const [nonce, started] = [newNonce(), performance.now()];
  const { name, text } = script;
  const channel = await link.dial({ script: STREAM, args: [nonce, text, ...args] });
  let stderr!: Readable;
  const status = new Promise<number>((resolve, reject) => {
    let code: number | undefined;
    const messages = new DisconnectMessages(target);
    const bytes = withoutTrailer(channel.stderr.rest(), `\0${nonce}`, (heard) => {
      code = heard;
      resolve(heard);
    });
    const endedWell = () => code !== undefined && code < FIRST_SIGNAL_CODE;
    stderr = Readable.from(messages.filter(bytes, endedWell), { objectMode: false });
    stderr.once('close', () => reject(new LinkLostError(target, messages.words)));
  });
  // A caller that destroys the stream has no use for its status.
  void Promise.allSettled([status]).then(([outcome]) => {
    const ms = Math.round(performance.now() - started);
    trace('stream', {
      target: target.id,
      script: name,
      status: outcome.status === 'fulfilled' ? outcome.value : 'none',
      ms,
    });
  });
  const { stdin, stdout, destroy, pid } = channel;
  return { pid, stdin, stdout, stderr, status, destroy, kill: (signal) => link.signal(signal, pid) };
}

/** Lets go of a stream whose script may hang, and has that ended too. */
export function endStream(stream: SideStream): void {
  stream.kill('SIGTERM').catch(dropError('ending a stream'));
  stream.destroy();
}

/** Waits for a stream whose output is a few lines of text. */
export async function finish(stream: SideStream): Promise<{ status: number; stdout: string; stderr: string }> {
  const [stdout, stderr, status] = await Promise.all([
    tailOf(stream.stdout.rest()),
    tailOf(stream.stderr),
    stream.status,
  ]);
  return { status, stdout, stderr };
}
