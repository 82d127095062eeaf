import { posix } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { stateFolder } from '../base/folders.ts';
import { tailOf } from '../base/reader.ts';
import { lastLine, plainLine } from '../base/text.ts';
import { isLocal } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';

/** The machine whose Docker engine runs sandboxes, and whose disk holds their stores. */
export interface Host {
  readonly machine: Machine;
  /** envhop's state folder there. */
  readonly state: string;
  /** Holds one folder per sandbox. */
  readonly root: string;
}

const STATE_FOLDER = `case \${XDG_STATE_HOME-} in /*) base=$XDG_STATE_HOME ;; *) base=$HOME/.local/state ;; esac
printf %s "\${ENVHOP_HOME:-$base/envhop}"`;

const MAX_OUTPUT = 256 << 20;

export async function openHost(machine: Machine): Promise<Host> {
  const { cwd } = (await machine.open()).facts;
  const named = isLocal(machine.target) ? stateFolder() : (await machine.link.run(STATE_FOLDER)).stdout.toString();
  const state = posix.resolve(cwd, named);
  return { machine, state, root: `${state}/sandboxes` };
}

/** Runs a short script, and returns its output. `task` completes "Cannot …" if it fails. */
export async function runStep(
  machine: Machine,
  task: string,
  script: string,
  args: readonly string[],
): Promise<string> {
  const { status, stdout, stderr } = await machine.link.run(script, args);
  if (status !== 0) throw stepFailed(machine, task, stderr);
  return stdout.toString();
}

/** The same for a script that may take long or print much. It gets `input` on stdin. */
export async function runLongStep(
  machine: Machine,
  task: string,
  script: string,
  args: readonly string[],
  input = '',
): Promise<{ stdout: string; stderr: string }> {
  const stream = await machine.link.stream(script, args);
  try {
    stream.stdin.end(input);
    const [stdout, stderr, status] = await Promise.all([readAll(), tailOf(stream.stderr), stream.status]);
    if (status !== 0) throw stepFailed(machine, task, stderr);
    return { stdout, stderr };
  } finally {
    stream.destroy();
  }

  async function readAll(): Promise<string> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of stream.stdout.rest()) {
      size += chunk.length;
      if (size > MAX_OUTPUT) throw stepFailed(machine, task, `the answer is over ${MAX_OUTPUT >> 20} MB`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  }
}

function stepFailed({ target }: Machine, task: string, stderr: string): EnvhopError {
  // Docker ends with a pointer to its help, and gives the cause before it.
  const cause = lastLine(stderr.replace(/^(See|Run) '.*--help'.*$|^Usage: .*$/gm, '')).replace(/\.$/, '');
  return new EnvhopError(`Cannot ${plainLine(task)} on ${target.id}: ${cause || 'it failed without a word'}.`);
}
