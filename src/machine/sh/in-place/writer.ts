import { printfWord } from '../../../base/quote.ts';
import { tailOf } from '../../../base/reader.ts';
import { dropError } from '../../../base/trace.ts';
import type { Machine } from '../../machine.ts';
import type { Process } from '../../programs.ts';
import { cannot } from '../files/errors.ts';
import { call } from './call.ts';
import WRITE from './write.sh';

/** This much goes over the link, which is quicker than starting a stream. */
const INLINE_BYTES = 64 << 10;
/** Where printf is a program, a piece must fit in one argument of 128 KB, at up to four characters a byte. */
const PIECE_BYTES = 16 << 10;

/** Writes that follow each other. They are held until they are worth a stream of their own. */
interface Run {
  readonly path: string;
  readonly start: number | 'end';
  length: number;
  held: Buffer[];
  stream?: { readonly process: Process; readonly complaint: Promise<string | undefined> };
}

/** Writes to a file by offset. A write is sure to have happened only after `flush`. */
export class FileWriter {
  #run: Run | undefined;
  /** Writes that were accepted are lost, so nothing later may succeed and leave a hole in their place. */
  #failure: unknown;

  constructor(private readonly machine: Machine) {}

  async write(path: string, offset: number | 'end', bytes: Buffer): Promise<void> {
    const last = this.#run;
    if (!last || (last.start !== 'end' && offset !== last.start + last.length)) await this.flush();
    if (bytes.length === 0) return;
    this.#run ??= { path, start: offset, length: 0, held: [] };
    const run = this.#run;
    run.held.push(bytes);
    run.length += bytes.length;
    if (run.length > INLINE_BYTES) await this.#send(run).catch((error) => this.#fail(error));
  }

  async flush(): Promise<void> {
    if (this.#failure) throw this.#failure;
    const run = this.#run;
    this.#run = undefined;
    if (run) await this.#finish(run).catch((error) => this.#fail(error));
  }

  async #send(run: Run): Promise<void> {
    if (!run.stream) {
      const process = await this.machine.spawn({ script: WRITE, args: [run.path, `${run.start}`] });
      run.stream = { process, complaint: tailOf(process.stderr).catch(dropError("reading a stream's stderr")) };
    }
    const { stdin } = run.stream.process;
    for (const bytes of run.held.splice(0)) {
      if (!(await new Promise((resolve) => stdin.write(bytes, resolve)))) continue;
      await this.#finish(run);
      throw cannot('write', run.path, 'it stopped reading');
    }
  }

  async #finish({ path, start, held, stream }: Run): Promise<void> {
    if (!stream) {
      const args = [path, `${start}`, ...printfFormats(Buffer.concat(held))];
      return void (await call(this.machine, 'write', path, { script: WRITE, args }));
    }
    const { process, complaint } = stream;
    process.stdin.end();
    try {
      if ((await process.status) !== 0) throw cannot('write', path, (await complaint) ?? '');
    } finally {
      process.destroy();
    }
  }

  #fail(error: unknown): never {
    [this.#failure, this.#run] = [error, undefined];
    throw error;
  }
}

function printfFormats(bytes: Buffer): string[] {
  const starts = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, index) => index * PIECE_BYTES);
  // They travel as arguments, and are quoted there.
  return starts.map((start) => printfWord(bytes.subarray(start, start + PIECE_BYTES)).slice(1, -1));
}
