import type { Link } from '../../link/link.ts';
import type { SideStream } from '../../link/stream.ts';

// Field five of a process's stat line is its group; macOS has no /proc.
const SIGNAL_GROUP = `if [ -d /proc/self ]; then read -r _ _ _ _ group _ <"/proc/$2/stat"; else group=$(ps -o pgid= -p "$2"); fi
[ "$((group))" -gt 1 ] && kill "-$1" "-$((group))"`;

/** Signals everything that a stream started. Ending its client would leave those processes running. */
export async function signalStream(link: Link, stream: SideStream, signal: NodeJS.Signals): Promise<void> {
  await link.run(SIGNAL_GROUP, [signal.slice('SIG'.length), stream.pid]);
}
