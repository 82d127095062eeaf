import { EnvhopError } from '../../../base/error.ts';
import { newNonce } from '../../../base/nonce.ts';
import { withArguments } from '../../../base/quote.ts';
import { tailOf } from '../../../base/reader.ts';
import { type Script, scriptArgv } from '../../../base/script.ts';
import { lastLine, megabytes } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { Link } from '../../../link/link.ts';
import type { Command, CommandOptions, LongOptions, Process, ProgramOperations, Result } from '../../programs.ts';
import { listCandidates } from './candidates.ts';
import FIND_PROGRAM from './find-program.sh';
import HANG_UP from './hang-up.sh';
import KEEP_STATUS from './keep-status.sh';
import RUN_ARGV from './run-argv.sh';
import STAGE_COMMAND from './stage-command.sh';

const MAX_OUTPUT_BYTES = 16e6;

export const programOperations = (link: Link): ProgramOperations => ({
  run: async (command, options) => link.run(...asScript(link, command, options)),
  async runLong(command, options = {}) {
    options.signal?.throwIfAborted();
    return collect(link, await spawn(link, command, options), options);
  },
  spawn: (command, options) => spawn(link, command, options),
  async spawnOnTerminal(argv, options) {
    // Loaded late: `envhop exec` starts through this file.
    const { spawnOnTerminal } = await import('../terminal/process.ts');
    return spawnOnTerminal(link, argv, options, {
      prepare: (inner, from) => prepareTerminal(link, inner, { env: options.env }, from),
      spawn,
    });
  },
  prepareTerminal: (command, options) => prepareTerminal(link, command, options),
  argvFromParent: (argv) => link.argvFromParent(argv),
  async findProgram(name) {
    const { status, stdout } = await link.run(FIND_PROGRAM, [name]);
    return status === 0 ? stdout.toString().trimEnd() : undefined;
  },
  listCandidates: (kinds, seconds) => listCandidates(link, kinds, seconds),
});

function asScript(link: Link, command: Command, options: CommandOptions = {}): [Script, string[]] {
  if ('script' in command) return [command.script, [...(command.args ?? [])]];
  const { cwd = '', env = {}, programsFolder = '' } = options;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [RUN_ARGV, [link.hop?.entersAccount ? 'profile' : '', cwd, programsFolder, ...variables, '--', ...command]];
}

async function spawn(link: Link, command: Command, options?: CommandOptions): Promise<Process> {
  const stream = await link.stream(...asScript(link, command, options));
  return { ...stream, hangUp: async () => void (await link.run(HANG_UP, [stream.pid])) };
}

async function collect({ target }: Link, child: Process, options: LongOptions): Promise<Result> {
  const { input = '', maxBytes = MAX_OUTPUT_BYTES, signal } = options;
  const end = () => child.kill('SIGTERM').catch(dropError('ending a command')).finally(child.destroy);
  const readAll = async () => {
    const output = await child.stdout.all(maxBytes);
    if (output) return output;
    await child.kill('SIGTERM').catch(dropError('ending a command'));
    throw new EnvhopError('over-limit', `A command in ${target.id} printed over ${megabytes(maxBytes)}.`);
  };
  if (signal?.aborted) void end();
  signal?.addEventListener('abort', end);
  try {
    child.stdin.end(input);
    const [stdout, stderr, status] = await Promise.all([readAll(), tailOf(child.stderr), child.status]);
    return { status, stdout, stderr };
  } finally {
    signal?.removeEventListener('abort', end);
    child.destroy();
    signal?.throwIfAborted();
  }
}

async function prepareTerminal(link: Link, command: Command, options?: CommandOptions, from?: Link) {
  const [script, args] = asScript(link, command, options);
  const argv = options?.env ? await stage(link, script, args) : scriptArgv(script, ...args);
  const { scratch } = (await link.open()).facts;
  const file = scratch && `${scratch}/status-${newNonce().slice(0, 8)}`;
  // ssh, sudo and srun end a terminal with their client. A container's engine does not.
  const note = file && link.target.hops.some((hop) => !hop.entersAccount) ? `${file}.terminal` : '';
  return {
    argv: await link.terminalArgv(scriptArgv(KEEP_STATUS, file, note, ...argv), from),
    async status() {
      const kept = Number.parseInt(`${(await link.run(...asScript(link, ['cat', file]))).stdout}`, 10);
      return Number.isNaN(kept) ? undefined : kept & 0xff;
    },
  };
}

async function stage(link: Link, script: Script, args: readonly string[]): Promise<string[]> {
  const { status, stdout, stderr } = await link.run(STAGE_COMMAND, [withArguments(script, args)]);
  if (status === 0) return ['sh', stdout.toString()];
  throw new EnvhopError('failed', `Cannot start the command on ${link.target.id}: ${lastLine(stderr)}.`);
}
