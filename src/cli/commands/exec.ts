import { constants } from 'node:os';
import { finished, pipeline } from 'node:stream/promises';
import { isatty } from 'node:tty';
import { EnvhopError } from '../../config/error.ts';
import { loadSettings } from '../../config/settings.ts';
import type { Link } from '../../link/link.ts';
import { Links } from '../../link/links.ts';
import { signalStream } from '../../link/signal.ts';
import type { SideStream } from '../../link/stream.ts';
import { parseTarget } from '../../target/target.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { UsageError } from '../usage.ts';

export const HELP = `Usage: envhop exec TARGET -- COMMAND [ARG...]

Runs a command in a target. Unlike with ssh, each argument arrives as you typed it.
The exit code is the command's, or 255 if the target could not be reached or the link broke.

  envhop exec ssh:box -- uname -a
  envhop exec ssh:box+docker:app -- sh -c 'cd /srv && make'
  tar -c data | envhop exec docker:app -- tar -x -C /srv`;

const LINK_FAILED = 255;

// Where `exec` takes options, a command named like one must still be a command.
const RUN = 'case $1 in -*) exec env -- "$@" ;; esac; exec "$@"';

export async function run([id, separator, ...argv]: string[]): Promise<number> {
  if (id === undefined || separator !== '--' || argv.length === 0) {
    throw new UsageError('Write it as: envhop exec TARGET -- COMMAND [ARG...]');
  }
  refuseUnquotedTarget();
  const links = new Links({ ...(await loadSettings()), mayPrompt: isatty(2) });
  try {
    const stream = await runAttached(links.to(parseTarget(id)), argv);
    const status = await stream.status;
    // The stream's ssh may also carry the link that a signal needed, and keeps stderr open for as long as it does.
    await links.close();
    await finished(stream.stderr);
    return status;
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    console.error(`envhop: ${error.message}`);
    return LINK_FAILED;
  } finally {
    await links.close();
  }
}

/** Joins the command to this process's streams and signals, and returns when its output has ended. */
async function runAttached(link: Link, argv: readonly string[]): Promise<SideStream> {
  const exitOn = (signal: NodeJS.Signals) => process.exit(128 + constants.signals[signal]);
  let onSignal: (signal: NodeJS.Signals) => void = exitOn;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => onSignal(signal));

  const stream = await link.stream(RUN, argv);
  const forward = (signal: NodeJS.Signals) => signalStream(link, stream, signal).catch(() => exitOn(signal));
  onSignal = (signal) => {
    // A second signal is for a command that ignores the first, and a third for a link that is frozen.
    onSignal = () => {
      onSignal = exitOn;
      void forward('SIGKILL');
    };
    void forward(signal);
  };

  process.stdin.pipe(stream.stdin);
  stream.stderr.pipe(process.stderr, { end: false });
  await pipeline(stream.stdout.rest(), process.stdout, { end: false }).catch(async () => {
    await forward('SIGPIPE');
    exitOn('SIGPIPE');
  });
  return stream;
}
