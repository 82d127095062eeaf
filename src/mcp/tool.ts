import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import type { Ask } from '../threads/agent.ts';
import type { Picture } from '../tools/tool.ts';

export interface ToolCall {
  /** The tool's name. */
  readonly tool: string;
  /** The request's `_meta`, which says who is calling. */
  readonly meta: unknown;
  /** What the client calls itself. */
  readonly client: string | undefined;
  readonly signal: AbortSignal;
  /** Says what a long call is doing, to a client that shows progress. */
  note(message: string): void;
  /** Absent if the client cannot put a question to the person. */
  readonly ask?: Ask;
  /** For a part of a larger call: when that one came, by `performance.now`. */
  readonly since?: number;
  /** For a call that shares its result with others: how much output it may show. */
  readonly maxText?: number;
}

export interface Tool {
  readonly name: string;
  /** A tool without one is left out of the list, and so hidden from the model. */
  readonly description?: string;
  /** What it does in a target. A tool that only moves its caller, or serves a hook, has none. */
  readonly effect?: 'read' | 'edit' | 'command';
  /** It has no `effect` of its own, but some of its arguments are shell text. */
  readonly mayRunCommands?: boolean;
  readonly input: z.ZodType;
  /** Returns the result. A rejection becomes an error result. */
  run(input: unknown, call: ToolCall): Promise<string | Picture>;
}

export const textOf = (result: string | Picture): string => (typeof result === 'string' ? result : result.text);

export function parseInput<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const faults = z.prettifyError(error).replace(/✖ /g, '').replace(/\s+/g, ' ');
  throw new EnvhopError('invalid-input', `Invalid arguments: ${faults.slice(0, 2000)}`);
}

/** Models send null for an argument that they do not use. */
export const withoutNulls = (input: unknown): Record<string, unknown> =>
  Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => value !== null));
