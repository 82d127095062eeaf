// Apart from kept-connection.ts, since a command that only uses a kept connection should not load a schema library.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { StateFile } from '../config/state-file.ts';
import { parseTarget, type Target } from '../hops/target.ts';
import { closeKept, recordOf } from './kept-connection.ts';
import { connectionsFolder } from './socket-places.ts';

const fileAt = (path: string) => new StateFile(path, 1, z.object({ target: z.string(), socket: z.string() }));

export const recordKept = ({ id }: Target, socket: string): Promise<void> =>
  fileAt(recordOf(socket)).write({ target: id, socket });

export interface Disconnected {
  /** The id of each connection that was open. */
  readonly closed: string[];
  /** Records that could not be read. */
  readonly problems: EnvhopError[];
}

/** Closes the kept connections: all of them, or those that lead to `only`. */
export async function disconnect(only?: Target): Promise<Disconnected> {
  const names = existsSync(connectionsFolder()) ? readdirSync(connectionsFolder()) : [];
  const result: Disconnected = { closed: [], problems: [] };
  for (const name of names.filter((one) => one.endsWith('.json'))) {
    try {
      const record = fileAt(join(connectionsFolder(), name)).read();
      if (!record || (only && only.hops[0]?.id !== record.target)) continue;
      const connections = parseTarget(record.target).hops[0]?.connections;
      if (connections && (await closeKept(connections, record.socket))) result.closed.push(record.target);
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      result.problems.push(error);
    }
  }
  return result;
}
