import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { EnvhopError } from '../../../../base/error.ts';
import { type Kind, wrongKind } from '../../../../machine/files.ts';
import { HopError } from '../../../../machine/machine.ts';
import { INTERNAL_ERROR, INVALID_REQUEST, RpcError } from '../../rpc.ts';

/** Codex finds instructions, and learns that a folder has to be made, by this code. */
const NOT_FOUND = -32004;

export const pathSchema = z.url({ protocol: /^file$/ }).transform((url) => fileURLToPath(url));

export function kindError(path: string, kind: Kind): RpcError {
  const code = kind === 'missing' ? NOT_FOUND : kind === 'loop' ? INTERNAL_ERROR : INVALID_REQUEST;
  return new RpcError(code, wrongKind(path, kind).message);
}

/** Gives a failure the code that Codex's own runtime would. */
export function throwForCodex(error: unknown): never {
  if (!(error instanceof EnvhopError) || error instanceof HopError) throw error;
  if (error.code === 'not-found') throw new RpcError(NOT_FOUND, error.message);
  if (error.code === 'no-permission') throw new RpcError(INVALID_REQUEST, error.message);
  // A lost link keeps its own code, by which the request is sent again.
  throw error.retryable ? error : new RpcError(INTERNAL_ERROR, error.message);
}
