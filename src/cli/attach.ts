import { finished, pipeline } from 'node:stream/promises';
import { EnvhopError } from '../base/error.ts';
import { exitCodeFor } from '../base/exit-code.ts';
import { dropError, trace, traceDropped } from '../base/trace.ts';
import type { Machine } from '../machine/machine.ts';
import type { Command, CommandOptions } from '../machine/programs.ts';
import { escalating, exitOn, handlingSignals } from './signals.ts';

interface AttachOptions extends CommandOptions {
  /** Its machine was made with `oneStream`. */
  readonly ownsConnection?: boolean;
}

/** Joins a command in the target to this process's streams and signals, and returns its exit status. */
export function runAttached(machine: Machine, command: Command, options: AttachOptions = {}): Promise<number> {
  return handlingSignals(exitOn, async (replaceHandler) => {
    const stream = await machine.spawn(command, options);
    replaceHandler(escalating(stream.kill));
    process.stdin.pipe(stream.stdin);
    stream.stderr.pipe(process.stderr, { end: false });
    await pipeline(stream.stdout.rest(), process.stdout, { end: false }).catch(async (error) => {
      traceDropped("passing on a command's output", error);
      await stream.kill('SIGPIPE').catch(dropError('ending a command whose reader has gone'));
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
export function runOnTerminal(machine: Machine, command: Command, options?: CommandOptions): Promise<number> {
  return handlingSignals(exitOn, async (replaceHandler) => {
    const prepared = await machine.prepareTerminal(command, options);
    const [program = '', ...args] = prepared.argv;
    // Loaded late: `envhop exec` starts through this file, and needs none of it.
    const { execa } = await import('execa');
    trace('client', { program });
    const child = execa(program, args, { stdio: 'inherit', reject: false, cleanup: false, forceKillAfterDelay: false });
    // The terminal sends Ctrl-C to the child as well.
    replaceHandler((signal) => signal === 'SIGINT' || child.kill(signal));
    const { exitCode, signal, originalMessage } = await child;
    replaceHandler(exitOn);
    const ending = exitCode ?? (signal && exitCodeFor(signal));
    if (ending === undefined) throw new EnvhopError('missing-program', `Cannot start ${program}: ${originalMessage}`);
    return (await prepared.status()) ?? ending;
  });
}
