import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { finished, pipeline } from 'node:stream/promises';
import type { Machine } from '../machine/machine.ts';
import type { Command, CommandOptions } from '../machine/programs.ts';
import { codeFor, escalating, exitOn, handlingSignals } from './signals.ts';

interface AttachOptions extends CommandOptions {
  /** Its machine was made with `oneStream`. */
  readonly ownsConnection?: boolean;
}

/** Joins a command in the target to this process's streams and signals, and returns its exit status. */
export async function runAttached(machine: Machine, command: Command, options: AttachOptions = {}): Promise<number> {
  const stream = await handlingSignals(exitOn, () => machine.spawn(command, options));
  return handlingSignals(escalating(stream.kill), async () => {
    process.stdin.pipe(stream.stdin);
    stream.stderr.pipe(process.stderr, { end: false });
    await pipeline(stream.stdout.rest(), process.stdout, { end: false }).catch(async () => {
      await stream.kill('SIGPIPE').catch(() => {});
      exitOn('SIGPIPE');
    });
    const status = await stream.status;
    // A stream that owns its connection keeps stderr open for as long as a link that a signal needed rides on it.
    if (options.ownsConnection)
      for (let open: Machine | undefined = machine; open; open = open.parent) await open.close();
    await finished(stream.stderr);
    return status;
  });
}

/** Hands this terminal to a command in the target. Each hop's client passes on keys and size. */
export async function runOnTerminal(machine: Machine, command: Command, options?: CommandOptions): Promise<number> {
  const prepared = await handlingSignals(exitOn, () => machine.prepareTerminal(command, options));
  const [program = '', ...args] = prepared.argv;
  const child = spawn(program, args, { stdio: 'inherit' });
  // The terminal sends Ctrl-C to the child as well.
  const pass = (signal: NodeJS.Signals) => signal === 'SIGINT' || child.kill(signal);
  const [code, signal] = await handlingSignals(pass, () => once(child, 'exit'));
  return (await prepared.status()) ?? code ?? codeFor(signal);
}
