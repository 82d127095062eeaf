// Whoever can connect to a shared connection's socket is logged in. Codex's sandbox forbids that by default, and with
// its network turned on it can still connect to any socket that it sees. On Linux it has a /dev of its own.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isPrivateFolder, stateFolder } from '../base/folders.ts';
import { traceDropped } from '../base/trace.ts';

/** A folder on this machine that a sandboxed command does not see, where there is one. */
export const hiddenSocketFolder = (): string | undefined =>
  process.platform === 'linux' ? makePrivate(`/dev/shm/envhop-sockets-${process.getuid?.()}`) : undefined;

/** Says which connections are kept, and holds their sockets where no hidden folder does. */
export const connectionsFolder = (): string => join(stateFolder(), 'connections');

export function makePrivate(folder: string): string | undefined {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    traceDropped('making a folder for sockets', error);
  }
  return isPrivateFolder(folder) ? folder : undefined;
}
