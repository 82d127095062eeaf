// Files that only grow, one JSON value per line. A crash can tear a line, and costs no more than that line.
import { appendFileSync } from 'node:fs';
import type * as z from 'zod';

/** One write, which the kernel appends whole. Its first newline ends a line that another writer left torn. */
export function appendJsonLine(file: string, value: object): void {
  appendFileSync(file, `\n${JSON.stringify(value)}\n`, { mode: 0o600 });
}

export function parseJsonLines<Value>(text: string, schema: z.ZodType<Value>): Value[] {
  return text.split('\n').flatMap((line) => {
    try {
      return line ? [schema.parse(JSON.parse(line))] : [];
    } catch {
      return [];
    }
  });
}
