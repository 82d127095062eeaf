// Apart from kept-connection.ts, since a command that only uses a kept connection should not load a schema library.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { StateFile } from '../config/state-file.ts';
import { parseTarget, type Target } from '../hops/target.ts';
import { closeKept, recordOf } from './kept-connection.ts';
import { connectionsFolder } from './socket-places.ts';

const schema = z.object({ target: z.string(), socket: z.string(), group: z.string().optional() });
const fileAt = (path: string) => new StateFile(path, 1, schema);

export const recordKept = ({ id }: Target, socket: string, group: string | undefined): Promise<void> =>
  fileAt(recordOf(socket)).write({ target: id, socket, group });

export interface Disconnected {
  /** The id of each connection that was open. */
  readonly closed: string[];
  /** Records that could not be read. */
  readonly problems: EnvhopError[];
}

/** Closes the kept connections: all of them, or those that lead to `only`. */
export const disconnect = (only?: Target): Promise<Disconnected> =>
  closeEach(({ target }) => !only || only.hops[0]?.id === target);

export const disconnectGroup = (name: string): Promise<Disconnected> => closeEach(({ group }) => group === name);

async function closeEach(isWanted: (record: z.infer<typeof schema>) => boolean): Promise<Disconnected> {
  const names = existsSync(connectionsFolder()) ? readdirSync(connectionsFolder()) : [];
  const result: Disconnected = { closed: [], problems: [] };
  for (const name of names.filter((one) => one.endsWith('.json'))) {
    try {
      const record = fileAt(join(connectionsFolder(), name)).read();
      if (!record || !isWanted(record)) continue;
      const connections = parseTarget(record.target).hops[0]?.connections;
      if (connections && (await closeKept(connections, record.socket))) result.closed.push(record.target);
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      result.problems.push(error);
    }
  }
  return result;
}
