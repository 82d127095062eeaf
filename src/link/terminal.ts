import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { newNonce } from './dial.ts';
import { explainFailure, HopError, isMissing, LinkLostError } from './errors.ts';
import type { Link } from './link.ts';
import { startNearEnd } from './near-end.ts';
import { paced } from './pace.ts';
import { quote, withArguments } from './quote.ts';
import { Reader, tailOf } from './reader.ts';
import type { SideStream } from './stream.ts';
import { withoutTrailer } from './trailer.ts';

export interface TerminalSize {
  readonly rows: number;
  readonly columns: number;
}

const MAX_NOISE = 1 << 20;
const LAST_WORDS_MS = 500;

/**
 * Runs a script on a real terminal in the target, for a caller that has none. All output is on `stdout`.
 * The script travels in an argv, so it and its arguments must stay within about 20 KB.
 */
export async function openTerminal(
  link: Link,
  script: string,
  args: readonly string[] = [],
  { rows, columns }: TerminalSize = { rows: 24, columns: 80 },
): Promise<SideStream> {
  const nonce = newNonce();
  // As on any side stream, the status travels in a trailer, from a shell that outlives Ctrl-C.
  // A shared ssh connection that has no terminal to copy modes from turns them all off.
  const framed = `{ stty sane; stty iutf8; stty rows ${rows} cols ${columns}; } 2>/dev/null; printf '%s%s;' ${nonce} $$
trap : INT QUIT TERM; exec 3>&2 2>/dev/null; (exec 2>&3 3>&-; ${withArguments(script, args)})
printf '\\000${nonce}%03d' "$?"`;
  const argv = await link.terminalArgv(['sh', '-c', framed]);
  const { near, pid } = await paced(() =>
    greet(link, link.target.hops[0]?.makesTerminal ? argv : onLocalTerminal(argv, rows, columns), nonce),
  );

  let output!: Readable;
  const status = new Promise<number>((resolve, reject) => {
    output = Readable.from(withoutTrailer(near.stdout.rest(), `\0${nonce}`, resolve), { objectMode: false });
    output.once('close', () => reject(new LinkLostError(link.target)));
  });
  status.catch(() => {});
  const { stdin, destroy } = near;
  return { stdin, stdout: new Reader(output), stderr: Readable.from([]), status, pid, destroy };
}

async function greet(link: Link, argv: readonly string[], nonce: string) {
  const near = startNearEnd(argv);
  const lastWords = tailOf(near.stderr.rest());
  const timer = setTimeout(near.destroy, link.options.connectSeconds * 1000 * (link.target.hops.length || 1));
  const noise = await near.stdout.until(nonce, MAX_NOISE).catch(() => undefined);
  const pid = noise && (await near.stdout.until(';', 32).catch(() => undefined));
  clearTimeout(timer);
  if (pid) return { near, pid: pid.toString() };
  const output = [near.stdout.heldText, near.spawnError()];
  near.stdin.end();
  output.push(await Promise.race([lastWords, sleep(LAST_WORDS_MS, '')]));
  near.destroy();
  const said = output.join('\n');
  throw new HopError(link.target, link.hop, isMissing('script', said) ? NO_SCRIPT : explainFailure(link.hop, said));
}

const NO_SCRIPT = {
  cause: 'a terminal there needs `script` on this machine',
  advice: 'Install it (bsdutils on Debian, util-linux-script on Fedora).',
};

/** Node cannot make a terminal, and `script` is on every Linux and macOS. */
function onLocalTerminal(argv: readonly string[], rows: number, columns: number): string[] {
  // Clients copy the size of their own terminal to the far one. util-linux runs its command with $SHELL.
  const shell = `SHELL=${quote(process.env.SHELL ?? '/bin/sh')}`;
  const command = `stty rows ${rows} cols ${columns}; exec env ${shell} ${quote(...argv)}`;
  if (process.platform === 'linux') return ['env', 'SHELL=/bin/sh', 'script', '-qfc', command, '/dev/null'];
  // BSD's refuses a socket as stdin, which is what Node gives a child.
  return ['bash', '-c', 'exec script -q /dev/null sh -c "$0" < <(cat)', command];
}
