import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { finished, pipeline } from 'node:stream/promises';
import type { Link } from '../link/link.ts';
import { finding } from '../link/profile.ts';
import { signalStream } from '../machine/sh/signal.ts';
import { codeFor, escalating, exitOn, handlingSignals } from './signals.ts';

// Where `exec` takes options, a command named like one must still be a command.
export const RUN_ARGV = 'case $1 in -*) exec env -- "$@" ;; esac; exec "$@"';

/** The script that runs a person's argv behind a link. */
export const runArgv = (link: Link): string => finding('"$1"', link.hop) + RUN_ARGV;

/** Joins a script in the target to this process's streams and signals, and returns its exit status. */
export async function runAttached(link: Link, script: string, args: readonly string[]): Promise<number> {
  const stream = await handlingSignals(exitOn, () => link.stream(script, args));
  const forward = (signal: NodeJS.Signals) => signalStream(link, stream, signal);
  return handlingSignals(escalating(forward), async () => {
    process.stdin.pipe(stream.stdin);
    stream.stderr.pipe(process.stderr, { end: false });
    await pipeline(stream.stdout.rest(), process.stdout, { end: false }).catch(async () => {
      await forward('SIGPIPE').catch(() => {});
      exitOn('SIGPIPE');
    });
    const status = await stream.status;
    // A stream that owns its connection keeps stderr open for as long as a link that a signal needed rides on it.
    if (link.options.oneStream) for (let open: Link | undefined = link; open; open = open.parent) await open.close();
    await finished(stream.stderr);
    return status;
  });
}

// kubectl and srun remark on any status but 0, so it is left in a file. The outer shell outlives Ctrl-C.
const KEEP_STATUS = `trap : INT QUIT; file=$1; shift; exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); status=$?
echo $status >"$file" || exit $status`;

/** Hands this terminal to a command in the target. Each hop's client passes on keys and size. */
export async function runOnTerminal(link: Link, argv: readonly string[]): Promise<number> {
  const { scratch } = (await handlingSignals(exitOn, () => link.open())).facts;
  const file = scratch && `${scratch}/status`;
  const [program = '', ...args] = await link.terminalArgv(['sh', '-c', KEEP_STATUS, 'sh', file, ...argv]);
  const child = spawn(program, args, { stdio: 'inherit' });
  // The terminal sends Ctrl-C to the child as well.
  const pass = (signal: NodeJS.Signals) => signal === 'SIGINT' || child.kill(signal);
  const [code, signal] = await handlingSignals(pass, () => once(child, 'exit'));
  const kept = Number.parseInt(`${(await link.run('read -r status <"$1" && echo "$status"', [file])).stdout}`, 10);
  return Number.isNaN(kept) ? (code ?? codeFor(signal)) : kept & 0xff;
}
