import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dockerRun, lab } from '../../lab/lab.js';
import { ROOT } from '../../lab/programs.js';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { hostPlatform } from '../../src/agents/codex/runtime/platform.ts';
import { Provisioner } from '../../src/agents/codex/runtime/provisioner.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { Machines } from '../../src/machine/machines.ts';
import { installEngines } from './engines.js';
import { BOX, onHost, SHARED_CACHE } from './hosts.js';

// OpenSSH's default key exchange takes a third of a second of CPU, and the tests connect a thousand times.
const QUICK_SSH = 'Host *\n KexAlgorithms curve25519-sha256\n Ciphers aes128-gcm@openssh.com\n';

export default async function setUp() {
  // A lab that is kept open is set up by its first run.
  const done = join(lab.dir, 'set-up');
  if (existsSync(done)) return;
  writeFileSync(join(lab.dir, 'ssh_config.d/quick'), QUICK_SSH);
  if (lab.kind === 'namespaces') await installEngines();
  if (lab.dockerHost)
    await Promise.all(Object.entries(BOX).map(([host, name]) => onHost(host, dockerRun(name, SHARED_CACHE))));
  await installRuntimes();
  writeFileSync(done, '');
}

/** While the machine is idle, so that no test waits for 300 MB that it is not about. */
async function installRuntimes() {
  const { npm, triple } = hostPlatform();
  const { version } = JSON.parse(readFileSync(join(ROOT, 'node_modules/@openai/codex/package.json'), 'utf8'));
  const packages = new Packages(version, join(ROOT, `node_modules/@openai/codex-${npm}/vendor/${triple}`));
  const { PATH } = process.env;
  process.env.PATH = lab.path;
  const machines = new Machines({ connectSeconds: 30, mayPrompt: false });
  for (const host of Object.keys(lab.hosts))
    await new Provisioner(machines, packages).provide(parseTarget(`ssh:${host}`), () => {});
  await machines.close();
  process.env.PATH = PATH;
}
