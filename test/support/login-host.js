// A third host, whose accounts want a password or have unusual login shells.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, vi } from 'vitest';
import { lab } from '../../lab/lab.js';
import { ROOT } from '../../lab/programs.js';
import { unique } from './hosts.js';

export const PASSWORD = `s3cret "it's" $HOME \\ é`;

/** One sshd for all the tests of a file, which need `root`. */
export function useLoginHost() {
  const dir = mkdtempSync(join(lab.dir, 'asking-'));
  const log = () => (existsSync(join(dir, 'log')) ? readFileSync(join(dir, 'log'), 'utf8') : '');
  const host = {
    address: '10.77.0.254',
    homeOf: (user) => join(dir, 'home', user),
    /** For the accounts that wait for approval. */
    isWaiting: (user) => vi.waitUntil(() => existsSync(join(host.homeOf(user), 'waiting')), { timeout: 60_000 }),
    approve: (user) => writeFileSync(join(host.homeOf(user), 'approved'), ''),
    /** How often sshd has logged this. */
    count: (pattern) =>
      log()
        .split('\n')
        .filter((line) => pattern.test(line)).length,
    /** Returns the id of an account there. */
    as(user, ...options) {
      const alias = unique(user);
      const own = [`HostName ${host.address}`, `Port ${host.port}`, `User ${user}`, 'HostKeyAlias asking'];
      const lines = [`Host ${alias}`, ...options, ...own, `UserKnownHostsFile ${dir}/known_hosts`, ''];
      writeFileSync(join(lab.dir, 'ssh_config.d', alias), lines.join('\n '));
      return `ssh:${alias}`;
    },
  };
  let server;
  beforeAll(async () => {
    if (lab.kind !== 'namespaces') return;
    chmodSync(dir, 0o755);
    host.port = await freePort(host.address);
    const argv = ['--mount', join(ROOT, 'test/support/login-host.sh'), dir, host.port, PASSWORD];
    server = spawn('unshare', argv, { env: { PATH: lab.path }, stdio: 'inherit' });
    await vi.waitUntil(() => log().includes('Server listening'), { timeout: 60_000 });
    writeFileSync(join(dir, 'known_hosts'), `asking ${readFileSync(join(dir, 'key.pub'))}`);
  });
  afterAll(() => void server?.kill());
  return host;
}

async function freePort(address) {
  const server = createServer();
  await once(server.listen(0, address), 'listening');
  const { port } = server.address();
  server.close();
  return port;
}
