import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dockerRun, lab } from '../../lab/lab.js';
import { installEngines } from './engines.js';
import { BOX, onHost, SHARED_CACHE } from './hosts.js';

// OpenSSH's default key exchange takes a third of a second of CPU, and the tests connect a thousand times.
const QUICK_SSH = 'Host *\n KexAlgorithms curve25519-sha256\n Ciphers aes128-gcm@openssh.com\n';

export default async function setUp() {
  writeFileSync(join(lab.dir, 'ssh_config.d/quick'), QUICK_SSH);
  if (lab.kind === 'namespaces') await installEngines();
  if (lab.dockerHost)
    await Promise.all(Object.entries(BOX).map(([host, name]) => onHost(host, dockerRun(name, SHARED_CACHE))));
}
