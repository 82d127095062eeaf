import { readFileSync, statSync } from 'node:fs';
import { EnvhopError, type ErrorCode, hasCode, messageOf } from '../base/error.ts';

/** Reads a small UTF-8 file without its byte order mark. A missing file is `undefined`. `code` is for any other failure. */
export function readText(file: string, code: ErrorCode = 'invalid-input'): string | undefined {
  try {
    // Some are looked for on every call, and a thrown error costs more than the look.
    if (!statSync(file, { throwIfNoEntry: false })) return undefined;
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw new EnvhopError(code, `Cannot read ${file}: ${causeOf(error)}.`, { cause: error });
  }
}

function causeOf(error: unknown): string {
  if (hasCode(error, 'EISDIR')) return 'it is a folder, where a file belongs';
  if (hasCode(error, 'ENOTDIR')) return 'a file is in the place of one of its folders';
  if (hasCode(error, 'EACCES')) return 'this account has no permission, as happens after a run with sudo';
  return messageOf(error);
}
