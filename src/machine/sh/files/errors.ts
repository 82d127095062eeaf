import { EnvhopError, type ErrorCode } from '../../../base/error.ts';
import { lastLine, plainLine } from '../../../base/text.ts';

/** The system's own words, which tools pass on in place of an error's number. */
const CODES: readonly (readonly [RegExp, ErrorCode])[] = [
  [/no such file|nonexistent/i, 'not-found'],
  [/permission denied|not permitted|read-only file system/i, 'no-permission'],
  [/no space|quota/i, 'no-space'],
  [/file exists|not empty/i, 'conflict'],
  [/(not|is) a directory/i, 'wrong-kind'],
];

/** The system's reason, such as "Permission denied", out of a tool's complaint. */
export const reasonIn = (stderr: string): string => lastLine(stderr).split(': ').at(-1) || 'it failed without a word';

export const codeOf = (reason: string): ErrorCode => CODES.find(([words]) => words.test(reason))?.[1] ?? 'failed';

/** Such as "Cannot read /etc/shadow: Permission denied." */
export function cannot(verb: string, path: string, stderr: string, outcome = ''): EnvhopError {
  const reason = reasonIn(stderr);
  return new EnvhopError(codeOf(reason), `Cannot ${verb} ${plainLine(path)}: ${reason}. ${outcome}`.trimEnd());
}

export const badReply = (path: string): EnvhopError =>
  new EnvhopError('bad-reply', `The target's report on ${plainLine(path)} made no sense.`);
