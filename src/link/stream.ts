import { Readable, type Writable } from 'node:stream';
import { withArguments } from '../base/quote.ts';
import { type Reader, tailOf } from '../base/reader.ts';
import type { Script } from '../base/script.ts';
import type { Target } from '../hops/target.ts';
import { type Channel, newNonce } from './dial.ts';
import { LinkLostError } from './errors.ts';
import { Parting } from './parting.ts';
import { withoutTrailer } from './trailer.ts';

/** A script that runs beside the link with streams of its own. Both outputs must be read. */
export interface SideStream {
  readonly stdin: Writable;
  readonly stdout: Reader;
  readonly stderr: Readable;
  /** The script's exit status, as the target saw it. Rejects if the link ended first. */
  readonly status: Promise<number>;
  /** The far shell, which leads the script's process group. */
  readonly pid: string;
  destroy(): void;
}

const FIRST_SIGNAL_CODE = 129;

export async function openStream(
  target: Target,
  dial: (command: string) => Promise<Channel>,
  script: Script | string,
  args: readonly string[],
): Promise<SideStream> {
  const nonce = newNonce();
  // A client's exit code cannot tell a failed command from a failed link, so the status travels in a trailer.
  // The outer shell outlives signals to its group, and its own "Killed" goes nowhere.
  // srun's stdout is a terminal, on which programs would colour and page their output.
  const channel = await dial(
    `trap : HUP INT QUIT TERM PIPE; exec 3>&2 2>/dev/null
envhop_run() { (exec 2>&3 3>&-; ${withArguments(script, args)}); printf '\\000${nonce}%03d' "$?" >&3; }
[ -t 1 ] || { envhop_run; exit 0; }
{ trap : HUP INT QUIT TERM PIPE; envhop_run; } | (trap '' HUP INT QUIT TERM; exec cat 3>&-); exit 0`,
  );
  let stderr!: Readable;
  const status = new Promise<number>((resolve, reject) => {
    let code: number | undefined;
    const parting = new Parting(target);
    const bytes = withoutTrailer(channel.stderr.rest(), `\0${nonce}`, (heard) => {
      code = heard;
      resolve(heard);
    });
    const endedWell = () => code !== undefined && code < FIRST_SIGNAL_CODE;
    stderr = Readable.from(parting.filter(bytes, endedWell), { objectMode: false });
    stderr.once('close', () => reject(new LinkLostError(target, parting.words)));
  });
  // A caller that destroys the stream has no use for its status.
  status.catch(() => {});
  return { stdin: channel.stdin, stdout: channel.stdout, stderr, status, pid: channel.pid, destroy: channel.destroy };
}

/** Waits for a stream whose output is a few lines of text. */
export async function finish(
  stream: Omit<SideStream, 'pid'>,
): Promise<{ status: number; stdout: string; stderr: string }> {
  const [stdout, stderr, status] = await Promise.all([
    tailOf(stream.stdout.rest()),
    tailOf(stream.stderr),
    stream.status,
  ]);
  return { status, stdout, stderr };
}
