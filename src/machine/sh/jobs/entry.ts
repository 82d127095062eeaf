// The arguments of spool/enter.sh, which gives a command its environment.
import { posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { quote, withArguments } from '../../../base/quote.ts';
import { scriptArgv } from '../../../base/script.ts';
import {
  asJobCommand,
  type CommandSpec,
  type JobCommand,
  type LoginEnvironment,
  type Sandboxer,
  type WrappedCommand,
} from '../../jobs.ts';
import ENTER_IF_THERE from './login/enter-if-there.sh';
import WITH_STREAMS from './spool/with-streams.sh';

/** The outcome of capturing the login environment. */
export interface Login extends Pick<LoginEnvironment, 'problem' | 'variableNames'> {
  readonly spool: string;
  /** Empty if nothing was captured. */
  readonly folder: string;
  /** The words after "has" in the report of login/capture.sh. */
  readonly traits: readonly string[];
}

type ShellName = 'bash' | 'sh';

interface Entry {
  readonly spool: string;
  readonly login: Login | undefined;
  readonly shell: ShellName;
  readonly command: JobCommand;
  readonly terminal: boolean | undefined;
  /** A shell's line came as one argument, and enter-if-there.sh needs it so. */
  readonly isOneArgument?: boolean;
  readonly isSandboxer?: boolean;
  readonly cwd?: string;
  readonly input?: string;
  readonly mark?: string;
  readonly keep?: readonly string[];
  readonly unset?: readonly string[];
  readonly programsFolders?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

/** One argument holds at most 128 KB. */
const MAX_ARGUMENT = 100_000;

/** These would be asked before EDITOR. */
const OTHER_EDITORS = ['GIT_SEQUENCE_EDITOR', 'HGEDITOR', 'KUBE_EDITOR', 'SUDO_EDITOR', 'SVN_EDITOR', 'SYSTEMD_EDITOR'];

/** Holds shell text with a setup's effect. A variable, so that its values are in no process's arguments. */
export const SETUP_VARIABLE = 'ENVHOP_SETUP';
export const APPLY_SETUP = `eval "unset ${SETUP_VARIABLE}; $${SETUP_VARIABLE}"`;

export const isVariableName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);

/** The text of a job's file `start`. */
export function startScript(spec: CommandSpec, folder: string, shell: ShellName, login: Login | undefined): string {
  const spool = posix.dirname(folder);
  const args = entryArguments({
    spool,
    login,
    shell,
    command: spec,
    terminal: spec.terminal,
    cwd: spec.cwd,
    env: spec.env,
    isSandboxer: spec.sandboxer !== undefined,
    input: spec.input ? `${folder}/input` : '',
    mark: markOf(folder) + (spec.detached ? '/detached' : ''),
    unset: spec.inherits && login?.variableNames.filter((name) => !spec.inherits?.(name)),
  });
  // The shell has read the whole line by then, and values that are masked need not stay on the disk.
  const forget = spec.masked?.length ? `true >${quote(`${folder}/start`)}; ` : '';
  const start = `set -- ${quote(...args)}; . "$1/enter"`;
  if (!spec.streams) return forget + start;
  const flags = [spec.streams.keepsStderrApart, spec.streams.takesInput].map((flag) => (flag ? 'yes' : ''));
  return forget + withArguments(WITH_STREAMS, [folder, ...flags, start]);
}

export function wrapCommand(wrapped: WrappedCommand, shell: ShellName, login: Login): string[] {
  const { argv, terminal, env = {}, unset, programsFolders, partOf } = wrapped;
  const command = asJobCommand(argv);
  const [program = '', flags = ''] = 'shellCommand' in command ? argv : [];
  const args = entryArguments({
    spool: login.spool,
    login,
    shell,
    command,
    terminal,
    unset,
    programsFolders,
    mark: partOf && markOf(partOf.folder) + (partOf.part ? `/${partOf.part}` : ''),
    keep: Object.keys(env),
    isOneArgument: true,
  });
  return scriptArgv(ENTER_IF_THERE, program, flags, ...args);
}

/** Returns the job that starts the sandboxer. Nothing that a confined command could have written is read before that. */
export function insideSandbox(spec: CommandSpec, sandboxer: Sandboxer, shell: ShellName, login: Login): CommandSpec {
  const { env, terminal, inherits = () => true } = spec;
  const line = 'argv' in spec ? `exec ${quote(...spec.argv)}` : spec.shellCommand;
  if (Buffer.byteLength(line) > MAX_ARGUMENT)
    throw new EnvhopError('over-limit', 'Nothing ran: the command is over 100 kB. Write it to a file.');
  const unset = [...login.variableNames.filter((name) => !inherits(name)), ...Object.keys(sandboxer.env ?? {})];
  const inner = wrapCommand({ argv: [shell, '-lc', line], env, terminal, unset }, shell, login);
  return { ...spec, argv: [...sandboxer.argv, ...inner], env: { ...env, ...sandboxer.env }, skipLogin: true };
}

const markOf = (folder: string): string => folder.split('/').slice(-2).join('/');

function entryArguments(entry: Entry): string[] {
  const { spool, login, terminal, cwd = '', input = '', mark = '', keep = [], unset = [] } = entry;
  const isUnattended = login !== undefined && !terminal;
  const env = { ...(isUnattended && unattendedVariables(spool)), ...entry.env };
  const editors = isUnattended ? OTHER_EDITORS.filter((name) => login.variableNames.includes(name)) : [];
  const { argv, readsDefinitions } = programOf({ ...entry, command: withSetupApplied(entry) });
  const names = (list: readonly string[]) => list.filter(isVariableName).join(' ');
  return [
    ...[spool, login?.folder ?? '', readsDefinitions ? 'yes' : '', cwd, input, mark],
    ...[names(keep), names([...unset, ...editors]), entry.programsFolders?.join(':') ?? ''],
    ...Object.entries(env).map(([name, value]) => `${name}=${value}`),
    ...['--', ...argv],
  ];
}

/** Where a sandbox starts first, the variable passes through it untouched. */
function withSetupApplied({ command, env = {}, keep = [], isSandboxer }: Entry): JobCommand {
  if (isSandboxer || !(SETUP_VARIABLE in env || keep.includes(SETUP_VARIABLE))) return command;
  // On a line of its own, since an alias holds only from the next.
  return {
    shellCommand: `${APPLY_SETUP}\n${'argv' in command ? `exec ${quote(...command.argv)}` : command.shellCommand}`,
  };
}

/** With no terminal, whatever would wait for a person fails at once instead, and says why. */
function unattendedVariables(spool: string): Record<string, string> {
  const editor = (caller: string) => quote('sh', `${spool}/no-editor`, caller);
  return { EDITOR: editor('other'), VISUAL: editor('other'), GIT_EDITOR: editor('git'), GIT_TERMINAL_PROMPT: '0' };
}

function programOf({ command, shell, login, isOneArgument }: Entry): {
  argv: readonly string[];
  readsDefinitions: boolean;
} {
  const has = (trait: string) => login?.traits.includes(trait) ?? false;
  if ('argv' in command) {
    // Only bash can hand on a function, as a script that says `module load` needs.
    const viaBash = shell === 'bash' && has('exported-functions');
    const argv = viaBash ? ['bash', '--norc', '-c', 'exec -- "$@"', 'bash', ...command.argv] : command.argv;
    return { argv, readsDefinitions: viaBash };
  }
  if (shell === 'bash')
    return { argv: shellArgv(shell, command.shellCommand, isOneArgument), readsDefinitions: Boolean(login?.folder) };
  // sh has nothing like BASH_ENV. An alias holds only from the next line on.
  const file = quote(`${login?.folder}/definitions`);
  const first = has('sh-definitions') ? `[ ! -r ${file} ] || . ${file}\n` : '';
  return { argv: shellArgv(shell, first + command.shellCommand, isOneArgument), readsDefinitions: false };
}

/** `--norc`, because under sshd bash would read .bashrc, and print whatever that does. */
function shellArgv(shell: ShellName, line: string, isOneArgument = false): string[] {
  const start = shell === 'bash' ? ['bash', '--norc', '-c'] : ['sh', '-c'];
  if (isOneArgument || Buffer.byteLength(line) <= MAX_ARGUMENT) return [...start, line];
  const pieces = line.match(/.{1,25000}/gsu) ?? [];
  return [...start, `eval "set --; $(printf %s "$@")"`, shell, ...pieces];
}
