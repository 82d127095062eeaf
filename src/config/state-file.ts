import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { EnvhopError, messageOf } from '../base/error.ts';
import { readText } from './read-text.ts';

/** A private JSON file of envhop's that carries its format version and is replaced whole. */
export class StateFile<Content extends object> {
  constructor(
    readonly path: string,
    private readonly version: number,
    private readonly schema: z.ZodType<Content>,
  ) {}

  read(): Content | undefined {
    const text = readText(this.path);
    if (text === undefined) return undefined;
    try {
      const data: unknown = JSON.parse(text);
      const { version } = z.object({ version: z.int() }).parse(data);
      if (version === this.version) return this.schema.parse(data);
    } catch (error) {
      throw new EnvhopError(`${this.path} is damaged. Repair or remove it.`, { cause: error });
    }
    throw new EnvhopError(`${this.path} was written by a newer envhop. Update envhop.`);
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
    const advice = 'Make room there, or set ENVHOP_HOME to a writable folder.';
    throw new EnvhopError(`Cannot write ${this.path}: ${messageOf(error)}. ${advice}`, { cause: error });
  }
}
