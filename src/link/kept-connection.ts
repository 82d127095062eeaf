// With `keep_connection`, the first hop's connection outlives this process. `connections/NAME.json` says whose it is.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { stateFolder, suitsSockets } from '../base/folders.ts';
import { dropError, trace } from '../base/trace.ts';
import type { SharedConnections } from '../hops/hop.ts';
import type { Target } from '../hops/target.ts';
import { connectionsFolder, hiddenSocketFolder, makePrivate } from './socket-places.ts';

const CLOSE_MS = 3000;

/** Names a group of envhops that share a login although `keep_connection` is off. The last of them closes it. */
export const GROUP_VARIABLE = 'ENVHOP_LOGIN_GROUP';
/** In case that one is killed. */
const GROUP_SECONDS = 30;

export interface Keeping {
  readonly seconds: number;
  readonly group?: string;
}

export function keepingFor(keepSeconds: number | undefined): Keeping | undefined {
  if (keepSeconds) return { seconds: keepSeconds };
  const group = process.env[GROUP_VARIABLE];
  return group ? { seconds: GROUP_SECONDS, group } : undefined;
}

/** Where this target's connection is kept, if any folder will do. Other settings for it lead to another connection. */
export function keptSocket(
  { id }: Target,
  connections: SharedConnections,
  forwards: boolean,
  { group }: Keeping,
): string | undefined {
  const folder = hiddenSocketFolder() ?? makePrivate(connectionsFolder());
  if (!folder || !suitsSockets(folder)) return undefined;
  const facts = [stateFolder(), id, connections.settingsDigest(), forwards, ...(group ? [group] : [])];
  // As short as a link's own socket names, and from an alphabet wide enough for that.
  return join(folder, createHash('sha256').update(JSON.stringify(facts)).digest('base64url').slice(0, 8));
}

export const recordOf = (socket: string): string => join(connectionsFolder(), `${basename(socket)}.json`);

/** Ends a kept connection with all that uses it. Returns whether it was open. */
export async function closeKept(connections: SharedConnections, socket: string): Promise<boolean> {
  const [program = '', ...args] = connections.close(socket);
  trace('client', { program });
  const closed = await promisify(execFile)(program, args, { timeout: CLOSE_MS }).catch(
    dropError('closing a connection'),
  );
  for (const file of [socket, recordOf(socket)]) rmSync(file, { force: true });
  return closed !== undefined;
}
