// The `fs/` methods. Each is safe to repeat after a lost link.

import { posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import type { Machine } from '../../../../machine/machine.ts';
import { CLASSIFY, isKind, reasonIn } from '../../../../machine/sh/files/inspect.ts';
import { LIST_SIZES } from '../../../../machine/sh/files/sizes.ts';
import { EXEC_SERVER } from '../../methods.ts';
import type { Json } from '../../protocol.ts';
import { INTERNAL_ERROR, INVALID_REQUEST, RpcError } from '../../rpc.ts';
import { MAX_FILE_BYTES } from '../runtime.ts';
import { kindError, pathSchema, refuseLinks } from './paths.ts';
import { walk } from './walk.ts';

type Method = (machine: Machine, params: Json) => Promise<unknown>;

const placeSchema = z.object({ path: pathSchema, followSymlinks: z.boolean().nullish() });

const onPath =
  (act: (machine: Machine, path: string, params: Json) => Promise<unknown>): Method =>
  async (machine, params) => {
    const { path, followSymlinks } = placeSchema.parse(params);
    if (followSymlinks === false) await refuseLinks(machine, path);
    return (await act(machine, path, params)) ?? {};
  };

export const FILE_METHODS = new Map<string, Method>([
  [EXEC_SERVER.fsGetMetadata, onPath(metadata)],
  [EXEC_SERVER.fsGetMetadataBatch, metadataBatch],
  [EXEC_SERVER.fsReadFile, onPath(readFile)],
  [EXEC_SERVER.fsWriteFile, onPath(writeFile)],
  [
    EXEC_SERVER.fsCreateDirectory,
    onPath((machine, path, { recursive }) => run(machine, recursive ? 'mkdir -p "$1"' : 'mkdir "$1"', path)),
  ],
  [EXEC_SERVER.fsRemove, onPath(remove)],
  [EXEC_SERVER.fsCanonicalize, onPath(canonicalize)],
  [EXEC_SERVER.fsWalk, onPath(walk)],
]);

const METADATA = `describe() {
  ${CLASSIFY}
  [ -L "$1" ] && linked=link || linked=plain
  if [ $kind$linked = missinglink ]; then case $(LC_ALL=C ls -Ld "$1" 2>&1) in *'Too many levels'*) kind=loop ;; esac; fi
  if [ $kind = file ]; then set -- $(${LIST_SIZES} "$1"); else set -- 0 0 0 0 0; fi
  echo $kind $linked $5
}
set -f
for path; do describe "$path"; done`;

async function describe(machine: Machine, paths: readonly string[]): Promise<(Json | RpcError)[]> {
  const rows = (await machine.link.run(METADATA, paths)).stdout.toString().split('\n');
  return paths.map((path, index) => {
    const [kind = '', linked, size] = rows[index]?.split(' ') ?? [];
    if (!isKind(kind)) return new RpcError(INTERNAL_ERROR, "The target's report on a file made no sense.");
    if (kind === 'missing' || kind === 'barred' || kind === 'loop') return kindError(path, kind);
    const flags = { isDirectory: kind === 'folder', isFile: kind === 'file', isSymlink: linked === 'link' };
    return { ...flags, size: Number(size) || 0, createdAtMs: 0, modifiedAtMs: 0 };
  });
}

async function metadata(machine: Machine, path: string): Promise<unknown> {
  const [found] = await describe(machine, [path]);
  if (found instanceof RpcError) throw found;
  return found;
}

async function metadataBatch(machine: Machine, params: Json): Promise<Json> {
  const found = await describe(machine, z.array(pathSchema).parse(params.paths));
  const wrap = (one: Json | RpcError) =>
    one instanceof RpcError ? { Err: { code: one.code, message: one.message } } : { Ok: one };
  return { results: found.map(wrap) };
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

const REMOVE = `[ -e "$1" ] || [ -L "$1" ] || { echo 'No such file or directory' >&2; exit 1; }
if [ -L "$1" ] || [ ! -d "$1" ]; then rm -f "$1"; elif [ -n "$2" ]; then rm -rf "$1"; else rmdir "$1"; fi`;

async function remove(machine: Machine, path: string, { recursive, force }: Json): Promise<void> {
  if (force && (await machine.link.run('[ -e "$1" ] || [ -L "$1" ]', [path])).status !== 0) return;
  await run(machine, REMOVE, path, recursive ? 'yes' : '');
}

async function canonicalize(machine: Machine, path: string): Promise<Json> {
  const { kind, realPath } = await machine.inspect(path);
  if (kind === 'missing' || kind === 'barred' || kind === 'loop') throw kindError(path, kind);
  return { path: pathToFileURL(realPath).href };
}

async function run(machine: Machine, script: string, path: string, ...more: string[]): Promise<void> {
  const { status, stderr } = await machine.link.run(script, [path, ...more]);
  if (status === 0) return;
  const reason = reasonIn(stderr);
  if (reason.startsWith('No such file')) throw kindError(path, 'missing');
  throw new RpcError(reason === 'Permission denied' ? INVALID_REQUEST : INTERNAL_ERROR, reason);
}
