import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import type { Machine } from '../../../../machine/machine.ts';
import type { Json } from '../../protocol.ts';
import { kindError } from './paths.ts';

const optionsSchema = z.object({
  maxDepth: z.int().min(0),
  maxEntries: z.int().min(0),
  followDirectorySymlinks: z.boolean(),
  pruneHiddenDirectories: z.boolean().default(false),
});

const MAX_BYTES = 4 << 20;

// FOLDER -H|-L DEPTH PRUNED. A folder is printed twice, which tells it from a file. A link to a file is left out.
const WALK = `cd "$1" || exit
find "$2" . -mindepth 1 -maxdepth "$3" \\( -type d -print0 -print0 -name "$4" -prune -o \\
  -type f -exec test ! -L {} \\; -print0 \\) 2>/dev/null | head -c ${MAX_BYTES}`;

/** `fs/walk`, by which Codex finds a project's skills. */
export async function walk(machine: Machine, root: string, params: Json): Promise<Json> {
  const { maxDepth, maxEntries, followDirectorySymlinks, pruneHiddenDirectories } = optionsSchema.parse(params.options);
  const args = [root, followDirectorySymlinks ? '-L' : '-H', String(maxDepth + 1), pruneHiddenDirectories ? '.*' : ''];
  const { status, stdout } = await machine.link.run(WALK, args);
  if (status !== 0) throw kindError(root, 'missing');
  const kinds = new Map<string, string>();
  for (const name of stdout.toString().split('\0').slice(0, -1))
    kinds.set(name, kinds.has(name) ? 'directory' : 'file');
  const entries = [...kinds].sort().map(([name, kind]) => ({ path: pathToFileURL(`${root}/${name}`).href, kind }));
  const truncated = entries.length > maxEntries || stdout.length === MAX_BYTES;
  return { entries: entries.slice(0, maxEntries), errors: [], truncated };
}
