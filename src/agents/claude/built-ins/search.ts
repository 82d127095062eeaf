// Glob and Grep, answered by envhop's own search in the form of Claude Code's results.
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { parseInput } from '../../../mcp/tool.ts';
import { findMatches } from '../../../tools/search.ts';
import { type Context, pathIn } from '../../../tools/tool.ts';

const amount = z.coerce.number().int().min(0).optional();
const flag = z.union([z.boolean(), z.stringbool()]).optional();

const inputSchema = z.object({
  pattern: z.string().min(1),
  path: z.string().optional(),
  glob: z.string().optional(),
  output_mode: z.string().default('files_with_matches'),
  '-A': amount,
  '-B': amount,
  '-C': amount,
  context: amount,
  '-i': flag,
  '-o': flag,
  multiline: flag,
  type: z.string().optional(),
  head_limit: amount,
  offset: amount,
});

/** ripgrep's commonest types whose files end otherwise than in the type's name. */
const ENDINGS = new Map(
  Object.entries({
    c: 'c,h',
    cpp: 'cpp,cc,cxx,hpp,hh,hxx,h',
    csharp: 'cs',
    cuda: 'cu,cuh',
    js: 'js,jsx,mjs,cjs,vue',
    kotlin: 'kt,kts',
    markdown: 'md,markdown',
    py: 'py,pyi',
    python: 'py,pyi',
    ruby: 'rb',
    rust: 'rs',
    sh: 'sh,bash,zsh',
    ts: 'ts,tsx,mts,cts',
    typescript: 'ts,tsx,mts,cts',
    yaml: 'yaml,yml',
  }),
);

const globOf = (type: string): string => `*.{${ENDINGS.get(type) ?? type}}`;

export async function searchAs(tool: string, raw: unknown, context: Context, notes: string[]): Promise<object> {
  const input = parseInput(inputSchema, raw);
  const { pattern, path, type, glob = type && globOf(type), output_mode: mode, offset, head_limit: most } = input;
  if (tool === 'Glob') {
    const started = Date.now();
    // Its pattern starts at its path, or names a folder of its own.
    const [, top, rest = pattern] = /^(\/(?:[^*?[{]*\/)?)(.+)$/.exec(pattern) ?? [];
    const folder = (top ?? path) && pathIn(context, top ?? path ?? '').replace(/\/$/, '');
    const found = await findMatches(
      { glob: rest },
      { ...context, cwd: folder === undefined ? context.cwd : folder || '/' },
    );
    notes.push(...(found.hasMore ? [] : found.notes));
    const filenames = found.lines.map((name) => (folder === undefined ? name : `${folder}/${name}`));
    return { filenames, numFiles: found.count, truncated: found.hasMore, durationMs: Date.now() - started };
  }
  const missing = mode === 'count' ? 'count' : (['-o', 'multiline'] as const).find((name) => input[name]);
  if (type && input.glob) throw new EnvhopError('unsupported', 'In a target, give Grep a type or a glob, not both.');
  if (missing)
    throw new EnvhopError('unsupported', `Grep has no ${missing} in a target. Leave it out, or run grep or rg there.`);
  if (type && !input.glob) notes.push(`In a target, the type ${type} stands for the glob ${glob}.`);
  const around = Math.max(input['-A'] ?? 0, input['-B'] ?? 0, input['-C'] ?? 0, input.context ?? 0);
  const request = { pattern, path, glob, offset, ignore_case: input['-i'], context: around };
  const found = await findMatches({ ...request, files_only: mode !== 'content' }, context);
  const lines = found.lines.slice(0, most || undefined);
  const limit = lines.length < found.lines.length && { appliedLimit: most };
  notes.push(...(limit ? [] : found.notes));
  return mode === 'content'
    ? { mode, numFiles: 0, filenames: [], content: lines.join('\n'), numLines: lines.length, ...limit }
    : { mode, numFiles: lines.length, filenames: lines, ...limit };
}
