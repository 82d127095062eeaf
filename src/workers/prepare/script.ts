// Runs a project's `setup` or `verify`.

import { randomUUID } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import { execa } from 'execa';
import { inertOutput, lastLine } from '../../base/text.ts';
import { dropError, trace } from '../../base/trace.ts';
import { watchTree } from '../../machine/local-helpers.ts';
import type { Machine } from '../../machine/machine.ts';
import { OutputCursor } from '../../machine/output-cursor.ts';
import { splitCommands } from '../../policy/shell/plain.ts';
import { outsideGit } from '../git.ts';
import { signal } from '../processes.ts';

export interface Failure {
  /** Such as `exit 3` or `SIGKILL`. */
  readonly ending: string;
  readonly lastLine: string;
  /** The end of what it printed. */
  readonly output: string;
}

export interface ScriptOptions {
  readonly folder: string;
  readonly stop?: AbortSignal | undefined;
  /** Gets its output, made safe to show. By default that goes to stderr, which leaves stdout to the result. */
  readonly print?: ((text: string) => void) | undefined;
}

const KEPT_CHARACTERS = 4000;
const SLICE_BYTES = 1 << 20;

/**
 * Of several lines, only the last would count. `set -e` alone overlooks the failure of `a && b` at `a`, and of `! a`.
 * So each command's status is returned again by a function, which is a plain command in every shell.
 */
export const stoppingAtFailure = (script: string): string =>
  script.includes('\n')
    ? `set -e; envhop_status() { return "$1"; }; ${splitCommands(script).join('envhop_status $?; ')}`
    : script;

/** Its process group ends with it. If it is stopped, or envhop is killed, so does all else that it started. */
export async function runHere(script: string, { folder, stop, print }: ScriptOptions): Promise<Failure | undefined> {
  stop?.throwIfAborted();
  trace('client', { program: 'sh' });
  const id = randomUUID();
  const watch = watchTree(id);
  const child = execa(script, {
    shell: 'sh',
    cwd: folder,
    env: { ...outsideGit(), ENVHOP_SCRIPT: id },
    extendEnv: false,
    stdin: 'ignore',
    detached: true,
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  if (pid) watch.started(pid);
  const output = new Output(print);
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', output.add);
  stop?.addEventListener('abort', watch.end);
  // A server that it left running would hold the pipes open.
  child.once('exit', () => {
    if (pid) signal(-pid, 'SIGKILL');
    setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), 1000).unref();
  });
  const { exitCode, signal: endedBy, code } = await child;
  stop?.removeEventListener('abort', watch.end);
  await watch.release();
  output.endLine();
  stop?.throwIfAborted();
  return exitCode === 0 ? undefined : output.failure(endedBy ?? code ?? `exit ${exitCode}`);
}

/** As a job, so that it has the account's login environment and outlasts a broken link. */
export async function runThere(machine: Machine, script: string, { folder, stop, print }: ScriptOptions) {
  const job = await machine.startJob({ shellCommand: script, cwd: folder, label: script }, stop);
  const [output, decoder] = [new Output(print), new StringDecoder()];
  const cursor = new OutputCursor((from) => job.read(from, SLICE_BYTES));
  const read = () => cursor.readNew((bytes) => output.add(decoder.write(bytes)));
  try {
    const exit = await job.follow({ read, live: true, ...(stop && { signal: stop }) });
    return exit === 0 ? undefined : output.failure(`exit ${exit}`);
  } finally {
    output.endLine();
    await job.end().catch(dropError('ending a setup'));
    job.release();
  }
}

class Output {
  #tail = '';

  constructor(private readonly print = (text: string): void => void process.stderr.write(text)) {}

  readonly add = (text: string): void => {
    this.#tail = (this.#tail + text).slice(-KEPT_CHARACTERS);
    this.print(inertOutput(text));
  };

  endLine(): void {
    if (this.#tail !== '' && !this.#tail.endsWith('\n')) this.print('\n');
  }

  failure(ending: string): Failure {
    return { ending, lastLine: lastLine(this.#tail), output: inertOutput(this.#tail).trim() };
  }
}
