import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { plainLine } from '../../../../base/text.ts';
import type { Machine } from '../../../../machine/machine.ts';
import { type Kind, wrongKind } from '../../../../machine/sh/files/inspect.ts';
import { INTERNAL_ERROR, INVALID_REQUEST, RpcError } from '../../rpc.ts';

/** Codex finds instructions, and learns that a folder has to be made, by this code. */
const NOT_FOUND = -32004;

export const pathSchema = z.url({ protocol: /^file$/ }).transform((url) => fileURLToPath(url));

export function kindError(path: string, kind: Kind): RpcError {
  const code = kind === 'missing' ? NOT_FOUND : kind === 'loop' ? INTERNAL_ERROR : INVALID_REQUEST;
  return new RpcError(code, wrongKind(path, kind).message);
}

const NO_LINKS = 'path=$1; while [ -n "$path" ]; do [ ! -L "$path" ] || exit; path=${path%/*}; done';

/** When Codex asks not to follow links, the person approved the path, and not where it may point. */
export async function refuseLinks(machine: Machine, path: string): Promise<void> {
  if ((await machine.link.run(NO_LINKS, [path])).status === 0) return;
  throw new RpcError(INTERNAL_ERROR, `${plainLine(path)} holds a symbolic link.`);
}
