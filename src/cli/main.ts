import { CommanderError } from 'commander';
import { EnvhopError, hasCode } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { warn } from './print.ts';
import { createProgram } from './program.ts';

/** Node's own exit code for a program that ran out of work while it still waited. */
const NEVER_FINISHED = 13;

/** Runs one command line, and ends the process. */
export async function main(words: readonly string[]): Promise<void> {
  // A reader that has had enough, such as `head`, is no fault.
  process.stdout.on('error', dropError('writing to stdout'));
  // Should a command wait for something that can never happen, Node would end as if it had succeeded.
  process.once('beforeExit', () => process.exit(NEVER_FINISHED));
  await runCommand(words).catch(report);
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit();
}

async function runCommand(words: readonly string[]): Promise<void> {
  if (process.platform === 'win32') {
    throw new EnvhopError(
      'unsupported',
      'envhop does not run on Windows itself. Install it inside WSL, and run it there.',
    );
  }
  await createProgram().parseAsync(words.length > 0 ? words : ['--help'], { from: 'user' });
}

function report(error: unknown): void {
  // It has printed the help or the version.
  if (error instanceof CommanderError && error.exitCode === 0) return;
  if (!(error instanceof EnvhopError)) throw error;
  warn(error.message);
  process.exitCode = hasCode(error, 'usage') ? 2 : 1;
}
