// A temporary folder says whose it is, as `1 PID HOST`, so that `envhop clean` can tell when it has been abandoned.
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';

export const OWNER_FILE = '.owner';

export function claimFolder(folder: string): void {
  writeFileSync(join(folder, OWNER_FILE), `1 ${process.pid} ${hostname()}\n`);
}

/** The same, by a link's shell for its scratch folder. */
export const CLAIM_SCRATCH = `[ -z "$scratch" ] || (
  { read -r host </proc/sys/kernel/hostname || host=$(uname -n); echo "1 $$ $host" >"$scratch/${OWNER_FILE}"; } 2>/dev/null
)`;
