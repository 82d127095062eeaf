import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dockerRun, lab } from '../../lab/lab.js';
import { installEngines } from './engines.js';
import { BOX, onHost, SHARED_CACHE } from './hosts.js';
import { placeRuntimes } from './runtimes.js';

// OpenSSH's default key exchange takes a third of a second of CPU, and the tests connect a thousand times.
const QUICK_SSH = 'Host *\n KexAlgorithms curve25519-sha256\n Ciphers aes128-gcm@openssh.com\n';

export default async function setUp() {
  // A lab that is kept open is set up by its first run.
  const done = join(lab.dir, 'set-up');
  if (existsSync(done)) return;
  writeFileSync(join(lab.dir, 'ssh_config.d/quick'), QUICK_SSH);
  await Promise.all([
    lab.kind === 'namespaces' && installEngines(),
    ...Object.entries(BOX).map(([host, name]) => lab.dockerHost && onHost(host, dockerRun(name, SHARED_CACHE))),
  ]);
  placeRuntimes();
  writeFileSync(done, '');
}
