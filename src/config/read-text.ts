import { readFileSync, statSync } from 'node:fs';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';

/** Reads a small UTF-8 file without its byte order mark. A missing file is `undefined`. */
export function readText(file: string): string | undefined {
  try {
    // Some are looked for on every call, and a thrown error costs more than the look.
    if (!statSync(file, { throwIfNoEntry: false })) return undefined;
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw new EnvhopError(`Cannot read ${file}: ${messageOf(error)}`, { cause: error });
  }
}
