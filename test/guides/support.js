// What the guides' projects need in the lab: a program that trains nothing, and Node for hosts and containers.
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lab } from '../../lab/lab.js';
import { which } from '../../lab/programs.js';

/** Flags for `docker run`. The lab's image has only BusyBox, so Python and Node's libraries are the host's. */
export const HOST_LIBRARIES = ['/usr', '/lib', '/lib64']
  .filter(existsSync)
  .map((path) => `-v ${path}:${path}:ro`)
  .join(' ');

/** With over ten epochs it waits for the file `~/go`. Its results say where it ran, and in which environment. */
export const TRAINING = {
  '.gitignore': 'plots/\ncheckpoints/\n',
  'settings.py': 'RATE = 30\n',
  'train.py': `import os, sys, time
sys.dont_write_bytecode = True
from settings import RATE
epochs = int(sys.argv[2])
while epochs > 10 and not os.path.exists(os.path.expanduser("~/go")): time.sleep(0.1)
for epoch in range(1, epochs + 1): print(f"epoch {epoch}: loss {0.9 / epoch:.2f}")
names = ["LAB_HOST", "CONDA_DEFAULT_ENV", "LOADEDMODULES", "LAB_GPUS"]
where = " ".join(os.environ[name] for name in names if name in os.environ)
for path in ["plots/loss.png", "checkpoints/last.pt"]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    open(path, "w").write(f"{epochs} epochs on {where}")
`,
};

export const replaceLine = (file, before, after) =>
  `*** Begin Patch\n*** Update File: ${file}\n@@\n-${before}\n+${after}\n*** End Patch`;

/** Keeps npm from asking its registry anything. */
export const NPMRC = 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n';

/** Returns a folder with `node` and `npm` that the hosts can read. In a container, mount the lab's folder above it. */
export function lendNode() {
  const folder = mkdtempSync(join(lab.dir, 'tools/node-'));
  chmodSync(folder, 0o755);
  cpSync(dirname(dirname(realpathSync(which('npm')))), join(folder, 'npm'), { recursive: true, dereference: true });
  mkdirSync(join(folder, 'bin'));
  symlinkSync('../../node', join(folder, 'bin/node'));
  symlinkSync('../npm/bin/npm-cli.js', join(folder, 'bin/npm'));
  return join(folder, 'bin');
}
