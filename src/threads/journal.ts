import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { EnvhopError, messageOf } from '../base/error.ts';
import { appendJsonLine, parseJsonLines } from '../config/json-lines.ts';
import { readText } from '../config/read-text.ts';
import { threadFile } from './place.ts';

const VERSION = 1;

const lineSchema = z.object({
  version: z.literal(VERSION),
  target: z.string(),
  /** Absent on the line that says that the model was advised to switch to the target. */
  call: z.object({ id: z.string(), turn: z.string() }).optional(),
});

type Line = z.infer<typeof lineSchema>;

/** What a thread's history does not say: where each call ran, and which hints the model has had. */
export class Journal {
  readonly advised = new Set<string>();
  /** Not every model provider makes call ids unique beyond a turn. */
  readonly #calls = new Map<string, Line[]>();
  readonly #file: string | undefined;

  /** One with no thread id is kept in memory only. */
  constructor(threadId: string | undefined) {
    this.#file = threadId && threadFile(threadId, 'jsonl');
    const text = this.#file && readText(this.#file, 'unreadable-state');
    for (const line of parseJsonLines(text ?? '', lineSchema)) this.#remember(line);
  }

  targetOf(call: string, turn: string | undefined): string | undefined {
    const lines = this.#calls.get(call);
    return (lines?.findLast((line) => line.call?.turn === turn) ?? lines?.at(-1))?.target;
  }

  noteCall(id: string, turn: string, target: string): void {
    this.#add({ version: VERSION, target, call: { id, turn } });
  }

  noteAdvice(target: string): void {
    this.#add({ version: VERSION, target });
  }

  /** A fork has its source's history. */
  copyFrom(source: Journal): void {
    for (const line of [...source.#calls.values()].flat()) this.#add(line);
    for (const target of source.advised) this.noteAdvice(target);
  }

  #add(line: Line): void {
    this.#remember(line);
    if (!this.#file) return;
    try {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      appendJsonLine(this.#file, line);
    } catch (error) {
      throw new EnvhopError('no-space', `Cannot write ${this.#file}: ${messageOf(error)}. Make room there.`, {
        cause: error,
      });
    }
  }

  #remember(line: Line): void {
    if (line.call) this.#calls.set(line.call.id, [...(this.#calls.get(line.call.id) ?? []), line]);
    else this.advised.add(line.target);
  }
}
