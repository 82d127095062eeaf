// Sets everything up, runs `node ARGS…` beside two throwaway SSH hosts, and cleans up.
// With --clusters first, it also installs Kubernetes and Slurm, and with --conda, conda.
// Inside a lab that is open, it uses that one.
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { findCodex } from './codex.js';
import { planLoopback, withLoopback } from './loopback.js';
import { canUseNamespaces, findConda, prepare, prepareClusters, prepareConda } from './prepare.js';
import { attend, must, ROOT, shellWord, succeeds, which, writeScript } from './programs.js';

const EXTRAS = { '--clusters': prepareClusters, '--conda': prepareConda };

try {
  const args = process.argv.slice(2);
  prepare();
  if (Object.hasOwn(EXTRAS, args[0])) EXTRAS[args.shift()]();
  process.exitCode = await runInLab([process.execPath, ...args]);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

async function runInLab(command) {
  if (process.env.ENVHOP_LAB) return attend(command, process.env);
  // Not under /tmp: Codex refuses to keep its helpers there, and its sandbox may write there.
  const dir = realpathSync(mkdtempSync('/var/tmp/envhop-lab-'));
  try {
    const plan = canUseNamespaces() ? planNamespaces(dir) : await planLoopback();
    const path = `${dir}/bin:/usr/bin:/bin:/usr/sbin:/sbin`;
    const lab = { ...plan, dir, path, hasTmux: Boolean(which('tmux')), conda: findConda() };
    writeKeysAndConfig(lab);
    writeSshdOptions(lab);
    writePrograms(lab);
    const env = { ...process.env, ENVHOP_LAB: JSON.stringify(lab) };
    if (lab.kind === 'loopback') return await withLoopback(lab, () => attend(command, env));
    chmodSync(dir, 0o755);
    return await attend([join(ROOT, 'lab/namespaces.sh'), 'run', dir, ...command], env);
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

function planNamespaces(dir) {
  const hosts = { h1: { address: '10.77.0.1', port: 22 }, h2: { address: '10.77.0.2', port: 22 } };
  return { kind: 'namespaces', user: 'dev', hosts, dockerHost: `unix://${dir}/h1/docker.sock` };
}

function writeKeysAndConfig({ dir, hosts, user }) {
  const newKey = (path) => must('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', '', '-f', path]);
  newKey(join(dir, 'id'));
  const known = [];
  const entries = [];
  for (const [name, { address, port }] of Object.entries(hosts)) {
    mkdirSync(join(dir, name));
    newKey(join(dir, name, 'key'));
    known.push(`${name} ${readFileSync(join(dir, name, 'key.pub'), 'utf8')}`);
    // h1-anything is h1 too, for tests that add options of their own.
    const names = `${name} ${name}-*${port === 22 ? ` ${address} fd77::${name.at(-1)}` : ''}`;
    entries.push(`Host ${name} ${name}-*\n HostName ${address}\nHost ${names}\n Port ${port}\n HostKeyAlias ${name}\n`);
  }
  const defaults = `Host *\n User ${user}\n IdentitiesOnly yes\n IdentityAgent none\n GlobalKnownHostsFile /dev/null
 UserKnownHostsFile ${dir}/known_hosts\nHost * !*-nokey\n IdentityFile ${dir}/id\n`;
  mkdirSync(join(dir, 'ssh_config.d'));
  writeFileSync(join(dir, 'known_hosts'), known.join(''));
  writeFileSync(join(dir, 'ssh_config'), [`Include ${dir}/ssh_config.d/*\n`, ...entries, defaults].join(''));
}

/** From OpenSSH 9.8 on, sshd shuts out an address whose logins fail or break off, as the tests' do on purpose. */
function writeSshdOptions({ dir }) {
  const option = 'PerSourcePenalties no';
  const isKnown = succeeds(which('sshd'), ['-G', '-f', '/dev/null', '-o', option]);
  writeFileSync(join(dir, 'sshd_config'), isKnown ? `${option}\n` : '');
}

/** The lab's PATH starts here, so that no ssh config, Docker context or Codex of the machine's is ever used. */
function writePrograms({ dir, kind, dockerHost }) {
  const bin = join(dir, 'bin');
  mkdirSync(bin);
  writeScript(join(bin, 'ssh'), `exec ${shellWord(which('ssh'))} -F ${dir}/ssh_config "$@"`);
  const docker = dockerHost && `DOCKER_HOST=${shellWord(dockerHost)} exec ${shellWord(which('docker'))} "$@"`;
  writeScript(join(bin, 'docker'), docker ?? 'echo "Cannot connect to the Docker daemon" >&2; exit 1');
  const podman = `CONTAINER_HOST=unix://${dir}/h1/podman.sock exec ${shellWord(which('podman') ?? '')} --remote "$@"`;
  if (which('podman')) writeScript(join(bin, 'podman'), podman);
  // npm alone may leave the lab, to reach its registry, and keeps the machine's settings for that.
  const outside = kind === 'namespaces' ? 'nsenter --net=/run/netns/outside ' : '';
  const settings = Object.entries(process.env)
    .filter(([name]) => /^(HOME|NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_(registry|cache))$/i.test(name))
    .map(([name, value]) => `${name}=${shellWord(value)}`);
  writeScript(join(bin, 'npm'), `${settings.join(' ')} exec ${outside}${shellWord(which('npm'))} "$@"`);
  chmodSync(join(bin, 'npm'), 0o700);
  // Homebrew keeps these outside the lab's PATH.
  for (const name of ['tmux', 'gh']) if (which(name)) symlinkSync(which(name), join(bin, name));
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(findCodex().command, join(bin, 'codex'));
  symlinkSync(join(ROOT, 'dist/envhop.cjs'), join(bin, 'envhop'));
}
