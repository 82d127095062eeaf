// A caller may have no types, so each argument is checked here, once. An unknown option is an error: it may be a limit.
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { MAX_FILE_BYTES } from '../tools/tool.ts';
import type { Command } from './api.d.ts';

const word = z.string('must be a string').refine((text) => !text.includes('\0'), 'cannot hold a NUL');
const name = word.refine((text) => text !== '', 'cannot be empty');
const flag = z.boolean('must be true or false').optional();
// A copy, so that the caller may use its array again at once.
const bytes = z
  .union([z.string(), z.instanceof(Uint8Array)], 'must be a string or a Uint8Array')
  .transform((given) => Buffer.from(given));
const count = z.int('must be a whole number').min(0, 'cannot be below 0');
const port = z.int('must be a number from 1 to 65535').min(1).max(65_535);
const names = z.array(name, 'must be an array of strings').optional();
const text = name.optional();
const amount = z.union([name, z.number().transform(String)], 'must be a string or a number').optional();
const signal = z.instanceof(AbortSignal, { error: 'must be an AbortSignal' }).optional();
const maxBytes = count.min(1, 'must be above 0').default(MAX_FILE_BYTES);
const onNote = z.custom<(message: string) => void>((value) => typeof value === 'function', 'must be a function');
const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), word.optional(), {
  error: ({ code }) => (code === 'invalid_key' ? 'is no name of a variable' : 'must be an object'),
});
// zod takes only a plain object, which process.env is not.
const env = z.preprocess((given) => (given === process.env ? { ...process.env } : given), variables);

function options<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape).join(', ');
  const error = (issue: z.core.$ZodRawIssue) =>
    issue.code === 'unrecognized_keys'
      ? `has no "${issue.keys[0]}". There are ${keys}`
      : `must be an object, with any of ${keys}`;
  return z.strictObject(shape, { error });
}

const forCommand = { cwd: text, env: env.optional(), signal };
const forPush = { project: text, folder: text, dryRun: flag, signal };

export const SCHEMAS = {
  name,
  port,
  bytes,
  tailBytes: count.max(MAX_FILE_BYTES, `cannot be over ${MAX_FILE_BYTES}`),
  abortable: options({ signal }),
  connect: options({ cwd: text, setup: flag, onNote: onNote.optional(), signal }),
  start: options(forCommand),
  run: options({ ...forCommand, input: bytes.optional(), maxBytes }),
  read: options({ maxBytes, signal }),
  forward: options({ listenOn: port.optional(), reverse: flag }),
  push: options(forPush),
  pull: options({ ...forPush, force: flag, ours: names, theirs: names }),
  // The plan of a lease checks what each value says.
  lease: options({
    ...{ image: text, template: text, engine: text, gpus: amount, cpus: amount, memory: text, mounts: names },
    ...{ network: text, namespace: text, partition: text, flags: names, ttl: text, idle: text, keep: flag, signal },
  }),
};

const argv = z.tuple([name], word, 'must be an array of a program and its arguments, or one line for a shell');

export const checkCommand = (value: unknown): Command =>
  typeof value === 'string' ? check('command', value, name) : check('command', value, argv);

export type Checked<Name extends keyof typeof SCHEMAS> = z.output<(typeof SCHEMAS)[Name]>;

/** `what` is the argument's name. */
export function check<Schema extends z.ZodType>(what: string, value: unknown, schema: Schema): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path = [], message } = result.error.issues[0] ?? {};
  throw new EnvhopError('invalid-input', plainLine(`${[what, ...path].join('.')} ${message}.`));
}
