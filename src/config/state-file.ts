import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type * as z from 'zod';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { readText } from './read-text.ts';
import { parseStoredJson } from './stored-json.ts';

/** A private JSON file of envhop's that carries its format version and is replaced whole. */
export class StateFile<Content extends object> {
  constructor(
    readonly path: string,
    private readonly version: number,
    private readonly schema: z.ZodType<Content>,
  ) {}

  read(): Content | undefined {
    const text = readText(this.path, 'unreadable-state');
    return text === undefined
      ? undefined
      : parseStoredJson(text, this.path, { version: this.version, schema: this.schema });
  }

  async write(content: Content): Promise<void> {
    const text = `${JSON.stringify({ version: this.version, ...content }, null, 2)}\n`;
    await this.makeFolder();
    await writeFileAtomic(this.path, text, { mode: 0o600 }).catch((error) => this.#cannotWrite(error));
  }

  async makeFolder(): Promise<void> {
    await mkdir(dirname(this.path), { recursive: true, mode: 0o700 }).catch((error) => this.#cannotWrite(error));
  }

  #cannotWrite(error: unknown): never {
    const isFull = hasCode(error, 'ENOSPC', 'EDQUOT');
    const advice = `${isFull ? 'Make room there' : 'Correct that'}, or set ENVHOP_HOME to a writable folder.`;
    const cause = hasCode(error, 'ENOTDIR', 'EEXIST')
      ? 'a file is in the place of one of its folders'
      : messageOf(error);
    const code = isFull ? 'no-space' : 'no-permission';
    throw new EnvhopError(code, `Cannot write ${this.path}: ${cause}. ${advice}`, { cause: error });
  }
}
