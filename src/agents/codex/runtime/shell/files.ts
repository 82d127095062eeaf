// The `fs/` methods. Each is safe to repeat after a lost link.
import { posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { plainLine } from '../../../../base/text.ts';
import type { Description, Kind } from '../../../../machine/files.ts';
import type { Machine } from '../../../../machine/machine.ts';
import { EXEC_SERVER } from '../../methods.ts';
import type { Json } from '../../protocol.ts';
import { INTERNAL_ERROR, RpcError } from '../../rpc.ts';
import { MAX_FILE_BYTES } from '../runtime.ts';
import { kindError, pathSchema, throwForCodex } from './paths.ts';

type Method = (machine: Machine, params: Json) => Promise<unknown>;

const placeSchema = z.object({ path: pathSchema, followSymlinks: z.boolean().nullish() });

const walkSchema = z.object({
  maxDepth: z.int().min(0),
  maxEntries: z.int().min(0),
  followDirectorySymlinks: z.boolean(),
  pruneHiddenDirectories: z.boolean().default(false),
});

const onPath =
  (act: (machine: Machine, path: string, params: Json) => Promise<unknown>): Method =>
  async (machine, params) => {
    const { path, followSymlinks } = placeSchema.parse(params);
    // When Codex asks not to follow links, the person approved the path, and not where it may point.
    if (followSymlinks === false && (await machine.passesLink(path))) {
      throw new RpcError(INTERNAL_ERROR, `${plainLine(path)} holds a symbolic link.`);
    }
    return (await act(machine, path, params).catch(throwForCodex)) ?? {};
  };

export const FILE_METHODS = new Map<string, Method>([
  [EXEC_SERVER.fsGetMetadata, onPath(metadata)],
  [EXEC_SERVER.fsGetMetadataBatch, metadataBatch],
  [EXEC_SERVER.fsReadFile, onPath(readFile)],
  [EXEC_SERVER.fsWriteFile, onPath(writeFile)],
  [EXEC_SERVER.fsCreateDirectory, onPath(makeFolder)],
  [EXEC_SERVER.fsRemove, onPath(remove)],
  [EXEC_SERVER.fsCanonicalize, onPath(canonicalize)],
  [EXEC_SERVER.fsWalk, onPath(walk)],
]);

const leadsNowhere = (kind: Kind): boolean => kind === 'missing' || kind === 'barred' || kind === 'loop';

function metadataOf(path: string, { kind, isLink, size }: Description): Json | RpcError {
  if (leadsNowhere(kind)) return kindError(path, kind);
  const flags = { isDirectory: kind === 'folder', isFile: kind === 'file', isSymlink: isLink };
  return { ...flags, size, createdAtMs: 0, modifiedAtMs: 0 };
}

async function metadata(machine: Machine, path: string): Promise<unknown> {
  const [found] = (await machine.describe([path])).map((description) => metadataOf(path, description));
  if (found instanceof RpcError) throw found;
  return found;
}

async function metadataBatch(machine: Machine, params: Json): Promise<Json> {
  const paths = z.array(pathSchema).parse(params.paths);
  const results = (await machine.describe(paths)).map((description, index) => {
    const found = metadataOf(paths[index] ?? '', description);
    return found instanceof RpcError ? { Err: { code: found.code, message: found.message } } : { Ok: found };
  });
  return { results };
}

async function readFile(machine: Machine, path: string): Promise<Json> {
  const { kind, content } = await machine.inspect(path, MAX_FILE_BYTES);
  if (!content) throw kindError(path, kind);
  return { dataBase64: content.toString('base64') };
}

function writeFile(machine: Machine, path: string, { dataBase64 }: Json): Promise<void> {
  const content = Buffer.from(z.string().parse(dataBase64), 'base64');
  return machine.changeFiles(async () => {
    const entry = await machine.inspect(path);
    // Codex makes the folder itself, when it hears this.
    if (entry.folder !== posix.dirname(entry.realPath)) throw kindError(posix.dirname(path), 'missing');
    return [{ entry, content }];
  });
}

function makeFolder(machine: Machine, path: string, { recursive }: Json): Promise<void> {
  return machine.makeFolder(path, { recursive: Boolean(recursive) });
}

function remove(machine: Machine, path: string, { recursive, force }: Json): Promise<void> {
  return machine.remove(path, { recursive: Boolean(recursive), force: Boolean(force) });
}

async function canonicalize(machine: Machine, path: string): Promise<Json> {
  const { kind, realPath } = await machine.inspect(path);
  if (leadsNowhere(kind)) throw kindError(path, kind);
  return { path: pathToFileURL(realPath).href };
}

/** How Codex finds a project's skills. */
async function walk(machine: Machine, root: string, params: Json): Promise<Json> {
  const { maxDepth, maxEntries, followDirectorySymlinks, pruneHiddenDirectories } = walkSchema.parse(params.options);
  const options = { depth: maxDepth + 1, followLinks: followDirectorySymlinks, skipHidden: pruneHiddenDirectories };
  const { entries, truncated } = await machine.walk(root, options);
  const listed = entries.slice(0, maxEntries).map(({ name, kind }) => ({
    path: pathToFileURL(`${root}/${name}`).href,
    kind: kind === 'folder' ? 'directory' : 'file',
  }));
  return { entries: listed, errors: [], truncated: truncated || entries.length > maxEntries };
}
