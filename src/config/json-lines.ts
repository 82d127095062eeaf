// Files that only grow, one JSON value per line. A crash can tear a line, and costs no more than that line.
import { appendFileSync } from 'node:fs';
import type * as z from 'zod';
import { traceDropped } from '../base/trace.ts';

/** One write, which the kernel appends whole. Its first newline ends a line that another writer left torn. */
export function appendJsonLine(file: string, value: object): void {
  appendFileSync(file, `\n${JSON.stringify(value)}\n`, { mode: 0o600 });
}

/** Why a line could not be read. */
export type Skipped = 'damaged' | 'other version';

export function parseJsonLines<Value>(
  text: string,
  schema: z.ZodType<Value>,
  onSkipped?: (reason: Skipped) => void,
): Value[] {
  return text.split('\n').flatMap((line) => {
    if (line.trim() === '') return [];
    let data: unknown;
    try {
      data = JSON.parse(line);
      return [schema.parse(data)];
    } catch (error) {
      traceDropped('reading a line of JSON', error);
      onSkipped?.(hasOtherVersion(data, schema) ? 'other version' : 'damaged');
      return [];
    }
  });
}

function hasOtherVersion(data: unknown, schema: z.ZodType): boolean {
  const issues = data === undefined ? [] : (schema.safeParse(data).error?.issues ?? []);
  return Number.isInteger(Object(data).version) && issues.some(({ path }) => path.join() === 'version');
}
