import { join } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { readText } from '../config/read-text.ts';
import { parseToml } from '../config/toml.ts';
import { toText } from './paths.ts';
import type { Project } from './project.ts';

/** The `[workspace]` table of a project's `envhop.toml`. Its patterns read like lines of a `.gitignore`, without `!`. */
export interface WorkspaceSettings {
  /** Ignored files that travel all the same. */
  readonly include: readonly string[];
  /** Files that never travel, even if they are tracked or included. */
  readonly exclude: readonly string[];
}

const MAX_PATTERNS = 1000;

const patternSchema = z
  .string()
  .max(1000)
  .refine((text) => !/^[!~]|(^|\/)\.\.(\/|$)|\p{Cc}/u.test(text), 'cannot start with "!" or "~", or hold ".."')
  .refine((text) => /[^/\s]/.test(text), 'cannot be empty');
const listSchema = z.array(patternSchema, 'must be a list, such as [".env", "data/"]').max(MAX_PATTERNS).default([]);
const fileSchema = z.strictObject({
  version: z.literal(1, 'must be 1 for this envhop').optional(),
  workspace: z.strictObject({ include: listSchema, exclude: listSchema }).default({ include: [], exclude: [] }),
  workers: z.unknown().optional(),
});

export function readWorkspaceSettings({ root }: Project): WorkspaceSettings {
  const file = join(root, 'envhop.toml');
  const { data, error } = fileSchema.safeParse(parseToml(readText(file, 'invalid-settings') ?? '', file));
  if (data) return data.workspace;
  const [{ path = [], message = '', code = '' } = {}] = error.issues;
  const advice = code === 'unrecognized_keys' ? ' The table [workspace] has include and exclude.' : '';
  throw new EnvhopError('invalid-settings', `${file}: ${plainLine(`${path.join('.')} ${message}`)}.${advice}`);
}

/** One with a slash before its end starts at the project's folder, and any other matches at any depth. */
export function globsOf(patterns: readonly string[]): string[] {
  return patterns.flatMap((pattern) => {
    const glob = pattern.replace(/^\.?\/+|\/+$/g, '');
    const anchored = /\/[^/]/.test(pattern) ? glob : `**/${glob}`;
    return pattern === '.' || pattern === './'
      ? ['**']
      : [...(pattern.endsWith('/') ? [] : [anchored]), `${anchored}/**/*`];
  });
}

export function matcherOf(patterns: readonly string[]): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  const matches = picomatch(globsOf(patterns), { dot: true, nobrace: true, noextglob: true, nonegate: true });
  return (path) => matches(toText(path));
}
