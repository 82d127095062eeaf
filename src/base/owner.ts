// A temporary folder says whose it is, as `1 PID HOST`, so that `envhop clean` can tell when it has been abandoned.
// link/scripts/scratch.sh writes the same for a link's scratch folder.
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';

const OWNER_FILE = '.owner';

export function claimFolder(folder: string): void {
  writeFileSync(join(folder, OWNER_FILE), `1 ${process.pid} ${hostname()}\n`);
}
