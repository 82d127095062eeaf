// With each call to envhop, Codex says what its sandbox allows that thread on this machine. `codex sandbox` applies such a state.
import { fileURLToPath, pathToFileURL } from 'node:url';
import * as z from 'zod';

/** An MCP server gets the state only if it declares this. */
export const SANDBOX_STATE = 'codex/sandbox-state';

const entrySchema = z.looseObject({
  path: z.looseObject({ path: z.string().optional(), pattern: z.string().optional() }),
  access: z.string(),
});

export const stateSchema = z.looseObject({
  permissionProfile: z.looseObject({
    file_system: z.looseObject({ entries: z.array(entrySchema).optional() }).optional(),
  }),
  sandboxCwd: z.url({ protocol: /^file$/ }),
});

export type SandboxState = z.infer<typeof stateSchema>;
type Entry = z.infer<typeof entrySchema>;

export interface Destination {
  /** The folders that take the place of the conversation's own. */
  readonly roots: readonly string[];
  /** Local folders that mean nothing there. */
  readonly dropped: readonly string[];
  /** Where the command runs. It gives no right to write. */
  readonly cwd: string;
}

/** The same state for other folders, as Codex would make it for a thread that is there. */
export function stateFor(state: SandboxState, { roots, dropped, cwd }: Destination): SandboxState {
  const { permissionProfile: profile } = state;
  const home = fileURLToPath(state.sandboxCwd);
  const entries = profile.file_system?.entries?.flatMap((entry): Entry[] => {
    const field = entry.path.pattern === undefined ? 'path' : 'pattern';
    const path = entry.path[field];
    if (path === undefined) return [entry];
    const forbids = entry.access !== 'read' && entry.access !== 'write';
    const inner = pathBelow(home, path);
    if (inner === undefined)
      return forbids || dropped.every((folder) => pathBelow(folder, path) === undefined) ? [entry] : [];
    const moved = roots.map((root) => ({ ...entry, path: { ...entry.path, [field]: join(root, inner) } }));
    return forbids ? [entry, ...moved] : moved;
  });
  return {
    ...state,
    permissionProfile: entries ? { ...profile, file_system: { ...profile.file_system, entries } } : profile,
    codexLinuxSandboxExe: null,
    sandboxCwd: pathToFileURL(cwd).href,
  };
}

const withSlash = (folder: string): string => folder.replace(/\/?$/, '/');

const join = (root: string, inner: string): string => (inner ? withSlash(root) + inner : root);

function pathBelow(folder: string, path: string): string | undefined {
  return withSlash(path).startsWith(withSlash(folder)) ? path.slice(withSlash(folder).length) : undefined;
}
