import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { EnvhopError } from '../../base/error.ts';
import { lastLine } from '../../base/text.ts';
import { BUSY, BusyError } from '../busy.ts';

// envhop's own landings queue on the first file. The second is the protocol's, which other tools hold too.
// The kernel frees both when this shell's input closes, however envhop ends.
// Where there is no flock, landings are still safe: the push of the slower one fails, and it starts again.
const HOLD = `if command -v flock >/dev/null; then
  exec 8>>"$1" 9>>"$2"
  flock -n 8 || { echo waiting; flock 8; }
  flock -n 9 || exit ${BUSY}
fi
echo held; read -r _; exec 9>&-`;

/** Returns the function that frees the lock. */
export async function lockLanding(commonDir: string, onWait: () => void, stop: AbortSignal): Promise<() => void> {
  const shared = process.env.CR_LAND_LOCK || join(commonDir, 'cr-land.lock');
  const holder = spawn('sh', ['-c', HOLD, 'sh', join(commonDir, 'envhop-land.lock'), shared]);
  const ended = Promise.all([once(holder, 'exit'), text(holder.stderr)]);
  for await (const line of createInterface({ input: holder.stdout, signal: stop })) {
    if (line === 'held') return () => holder.stdin.end();
    onWait();
  }
  stop.throwIfAborted();
  const [[code], stderr] = await ended;
  if (code === BUSY) throw new BusyError(`Another landing holds ${shared}. Try again when it has ended.`);
  throw new EnvhopError(`Cannot take the landing lock: ${lastLine(stderr)}`);
}
