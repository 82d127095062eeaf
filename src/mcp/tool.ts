import { z } from 'zod';
import { EnvhopError } from '../config/error.ts';

export interface ToolCall {
  /** The request's `_meta`, which says who is calling. */
  readonly meta: unknown;
  readonly signal: AbortSignal;
}

export interface Tool {
  readonly name: string;
  /** A tool without one is left out of the list, and so hidden from the model. */
  readonly description?: string;
  readonly readOnly?: boolean;
  readonly input: z.ZodType;
  /** Returns the text of the result. A rejection becomes an error result. */
  run(input: unknown, call: ToolCall): Promise<string>;
}

export function parseInput<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  throw new EnvhopError(`Invalid arguments: ${z.prettifyError(error).replace(/✖ /g, '').replace(/\s+/g, ' ')}`);
}
