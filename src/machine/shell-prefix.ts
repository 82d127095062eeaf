// The program that Claude Code puts before its commands, and envhop's end of it. The two talk through FIFOs, since
// starting Node for each command would take longer than the command.
import { constants, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { quote } from '../base/quote.ts';
import { dropError, trace, traceDropped } from '../base/trace.ts';
import SHELL_PREFIX from './sh/local/shell-prefix.sh';

/** Nothing says that another program's child has been killed. */
const WATCH_MS = 100;

/** One command that waits to hear where it runs. Call `runHere` or `exit`, once. */
export interface PrefixedCommand {
  readonly text: string;
  /** Aborts when Claude Code has ended the command. */
  readonly signal: AbortSignal;
  runHere(): void;
  /** Resolves when there is room for more. */
  print(output: string): Promise<void>;
  exit(code: number): void;
}

/** Returns the path of the program. `ownPrefix` is the person's, which then wraps what runs on this machine. */
export async function serveShellPrefix(
  folder: string,
  ownPrefix: string,
  serve: (command: PrefixedCommand) => void,
): Promise<string> {
  const [program, requests] = [join(folder, 'prefix'), join(folder, 'requests')];
  mkdirSync(folder, { mode: 0o700 });
  const start = `#!/bin/sh\nset -- ${quote(folder, String(process.pid), ownPrefix)} "$1"`;
  writeFileSync(program, `${start}\n${SHELL_PREFIX.text}\n`, { mode: 0o700 });
  trace('client', { program: 'mkfifo' });
  await execa('mkfifo', [requests]);
  const input = new Socket({ fd: openSync(requests, constants.O_RDWR | constants.O_NONBLOCK), writable: false });
  createInterface(input.unref()).on('line', (line) => {
    try {
      if (/^[1-9]\d*$/.test(line)) serve(accept(join(folder, line), Number(line)));
    } catch (error) {
      traceDropped('answering a command that was ended at once', error);
    }
  });
  return program;
}

function accept(name: string, pid: number): PrefixedCommand {
  const text = readFileSync(`${name}.text`, 'utf8');
  const output = new Socket({
    fd: openSync(`${name}.out`, constants.O_WRONLY | constants.O_NONBLOCK),
    readable: false,
  });
  output.on('error', dropError('writing to a command that was ended'));
  for (const file of ['text', 'out', 'status']) rmSync(`${name}.${file}`, { force: true });
  const ended = new AbortController();
  const watch = setInterval(() => {
    if (isAlive(pid)) return;
    clearInterval(watch);
    ended.abort();
    output.destroy();
    rmSync(`${name}.status`, { force: true });
  }, WATCH_MS).unref();
  let header = 'there\n';
  const withHeader = (printed: string) => {
    const whole = header + printed;
    header = '';
    return whole;
  };
  return {
    text,
    signal: ended.signal,
    runHere() {
      clearInterval(watch);
      output.end('here\n');
    },
    print: (printed) => new Promise((resolve) => output.write(withHeader(printed), () => resolve())),
    exit(code) {
      try {
        if (!ended.signal.aborted) writeFileSync(`${name}.status`, `${code}\n`);
      } finally {
        output.end(withHeader(''));
      }
    },
  };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
