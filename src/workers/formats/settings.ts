// The `[workers]` table of `envhop.toml`.
import { join } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { readText } from '../../config/read-text.ts';
import { parseToml } from '../../config/toml.ts';
import { nearMiss } from './near-miss.ts';

export const SETTINGS_FILE = 'envhop.toml';

export interface WorkersTable {
  /** Shell text that prepares a new checkout, such as `npm ci`. */
  readonly setup?: string | undefined;
  /** Ignored files that a new checkout gets from the user's own, such as `.env`. */
  readonly copy: readonly string[];
  /** Shell text that must succeed on a merge before it lands. */
  readonly verify?: string | undefined;
  /** Paths that no epic may change. */
  readonly fence: readonly string[];
}

const MAX_ENTRIES = 1000;

const script = (example: string) =>
  z
    .string(`must be one command in quotes, such as "${example}". Join several with &&`)
    .trim()
    .min(1, 'cannot be empty')
    .transform((text) => text.replaceAll('\r\n', '\n'))
    .optional();

const path = z
  .string('must be a path in quotes')
  .trim()
  .min(1, 'cannot be empty')
  .max(1000, 'is longer than 1000 characters')
  .refine((text) => !/^[!~]|(^|\/)\.\.(\/|$)|\p{Cc}/u.test(text), 'cannot start with "!" or "~", or hold ".."');
const paths = (example: string) =>
  z.array(path, `must be a list, such as ${example}`).max(MAX_ENTRIES, `has over ${MAX_ENTRIES} entries`).default([]);

const table = z.strictObject(
  { setup: script('npm ci'), copy: paths('[".env"]'), verify: script('npm test'), fence: paths('[".github/"]') },
  'must be a table, which starts with the line [workers]',
);
// A key under another heading must not pass in silence: it may be the fence.
const file = z.strictObject({
  version: z.literal(1, 'must be 1 for this envhop').optional(),
  workspace: z.strictObject({ include: z.unknown().optional(), exclude: z.unknown().optional() }).optional(),
  workers: table.prefault({}),
});

/** `root` is the user's own checkout, never a worker's. */
export const readWorkersTable = (root: string): WorkersTable =>
  parseWorkersTable(readText(join(root, SETTINGS_FILE), 'invalid-settings'));

export function parseWorkersTable(text: string | undefined): WorkersTable {
  const { data, error } = file.safeParse(parseToml(text ?? '', SETTINGS_FILE));
  if (data) return data.workers;
  throw new EnvhopError('invalid-settings', `${SETTINGS_FILE}: ${plainLine(error.issues.map(describe).join(' '))}`);
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code !== 'unrecognized_keys') return `${issue.path.join('.')} ${issue.message}.`;
  const [key = ''] = issue.keys;
  const known = Object.keys(table.shape);
  const isInTable = issue.path[0] === 'workers';
  if (!isInTable && known.includes(key)) return `${key} belongs under the line [workers].`;
  const meant = nearMiss(key, isInTable ? known : ['workers', 'workspace', 'include', 'exclude']);
  const advice = meant ? `Did you mean ${meant}?` : 'The table [workers] has setup, copy, verify and fence.';
  return `${[...issue.path, key].join('.')} is an unknown key. ${advice}`;
}
