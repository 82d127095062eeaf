import { posix } from 'node:path';
import { quote } from '../../../base/quote.ts';
import { JOB_VARIABLE } from './runner.ts';

export interface JobSpec {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** What `envhop jobs` shows. */
  readonly label: string;
  /** Set on top of the login environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** Names of variables to take away first. */
  readonly unset?: readonly string[];
  /** Leaves out the environment that the account's login files give. */
  readonly skipLogin?: boolean;
  /** Stdin stays open for `Job.write`. Otherwise it is empty. */
  readonly input?: boolean;
  /** It runs on a terminal of 24 by 80, which takes `Job.write`. */
  readonly terminal?: boolean;
  /** For a job that only carries a terminal: where the command on it is. */
  readonly berth?: { readonly target: string; readonly folder: string };
  /** It goes on when its conversation ends. */
  readonly detached?: boolean;
}

/** One argument holds at most 128 KB. */
const MAX_ARGUMENT = 100_000;

/** `--norc`, because under sshd bash would read .bashrc, and print whatever that does. */
export function shellArgv(shell: 'bash' | 'sh', command: string): string[] {
  const start = shell === 'bash' ? ['bash', '--norc', '-c'] : ['sh', '-c'];
  if (Buffer.byteLength(command) <= MAX_ARGUMENT) return [...start, command];
  const pieces = command.match(/.{1,25000}/gsu) ?? [];
  return [...start, `eval "set --; $(printf %s "$@")"`, shell, ...pieces];
}

/** The script that becomes a job's command. `folder` is the job's, and `loginFile` the link's. */
export function startScript(spec: JobSpec, folder: string, loginFile: string): string {
  // The last part is the job's session, by which a closing conversation knows what to hang up on.
  const name = `${posix.basename(posix.dirname(folder))}/${posix.basename(folder)}`;
  const mark = `${quote(name)}/${spec.detached ? 'detached' : '$$'}/`;
  const variables = Object.entries(spec.env ?? {}).map(([key, value]) => quote(`${key}=${value}`));
  return [
    spec.input && 'exec <>input',
    !spec.skipLogin && `[ ! -r ${quote(loginFile)} ] || command . ${quote(loginFile)} 2>/dev/null`,
    spec.unset?.length && `unset ${quote(...spec.unset)}`,
    `export ${[...variables, `${JOB_VARIABLE}=${mark}`].join(' ')}`,
    `cd ${quote(spec.cwd)} && exec ${quote(...spec.argv)}`,
  ]
    .filter(Boolean)
    .join('\n');
}
