// Not through execa, whose loading would be a tenth of a small push.
import { execFile } from 'node:child_process';
import { EnvhopError, hasCode } from '../base/error.ts';
import { lastLine } from '../base/text.ts';
import { dropError, trace } from '../base/trace.ts';

export interface GitOptions {
  readonly input?: Buffer;
  /** Exit codes that are answers, beside 0. */
  readonly accepts?: readonly number[];
  /** Variables to add. */
  readonly env?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
}

/** git exports these to its hooks, and they would point a command at another repository than its folder's. */
const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|\w+_PATHSPECS)$/;
const MAX_OUTPUT_BYTES = 200e6;

export const gitEnvironment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.test(name)));

/** Runs git on this machine, and returns its output with a character for each byte. */
export function git(cwd: string, args: readonly string[], given: GitOptions = {}): Promise<string> {
  const { input, accepts = [], signal } = given;
  const env = { ...gitEnvironment(), ...given.env };
  trace('client', { program: 'git' });
  return new Promise((resolve, reject) => {
    const options = { cwd, env, signal, encoding: 'latin1', maxBuffer: MAX_OUTPUT_BYTES } as const;
    const child = execFile('git', args, options, (error, stdout, stderr) => {
      if (!error || accepts.includes(Number(error.code))) return resolve(stdout);
      if (signal?.aborted) return reject(signal.reason);
      const reason = stderr.split('\n').find((line) => /^(fatal|error):/.test(line)) ?? (stderr || error.message);
      reject(
        hasCode(error, 'ENOENT')
          ? new EnvhopError('missing-program', `A workspace needs git on this machine, and the folder ${cwd}.`)
          : new EnvhopError('failed', `git failed in ${cwd}: ${lastLine(reason)}`),
      );
    });
    child.stdin?.on('error', dropError('writing to git')).end(input);
  });
}
