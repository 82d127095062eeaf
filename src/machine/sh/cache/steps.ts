import { EnvhopError, type ErrorCode } from '../../../base/error.ts';
import { lastLine } from '../../../base/text.ts';
import type { Result } from '../../programs.ts';

/** A file on this machine that belongs to a program. */
export interface LocalFile {
  /** Inside the program's folder. */
  readonly name: string;
  readonly path: string;
  readonly size: number;
  sha256(): Promise<string>;
}

export const totalSize = (files: readonly { size: number }[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** Returns what a step of an install printed, or throws the reason why it failed. */
export function outputOf({ status, stdout, stderr }: Result): string {
  if (status === 0) return stdout.toString();
  if (/no space|quota/i.test(stderr)) throw stepFailed('no-space', 'the disk has no space left');
  throw stepFailed('failed', lastLine(stderr) || 'a step failed without a word');
}

export const stepFailed = (code: ErrorCode, cause: string): EnvhopError =>
  new EnvhopError(code, `${cause}. Fix that there, then try again.`);
