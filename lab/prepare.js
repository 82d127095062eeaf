// Installs what the demo and the tests need. Uses nothing but Node, since it runs in a fresh clone.
import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { must, ROOT, succeeds, which, writeScript } from './programs.js';

/** Debian package, how to tell that it is not needed, and the services that it would enable. */
const PACKAGES = [
  ['openssh-client', () => which('ssh')],
  ['openssh-server', () => which('sshd'), ['ssh.service', 'ssh.socket']],
  ['docker.io', () => which('dockerd'), ['docker.service', 'docker.socket', 'containerd.service']],
  ['busybox-static', () => which('busybox') && !succeeds('ldd', [which('busybox')])],
  ['iproute2', () => which('ip')],
  ['procps', () => which('ps')],
  ['tmux', () => which('tmux')],
  ['git', () => which('git')],
  ['gh', () => which('gh')],
  ['zsh', () => which('zsh')],
  ['fish', () => which('fish')],
  ['tcsh', () => which('tcsh')],
  ['ripgrep', () => existsSync('/usr/bin/rg')],
];

export const canUseNamespaces = () => process.platform === 'linux' && process.getuid() === 0;

export function prepare() {
  const installed = join(ROOT, 'node_modules/.package-lock.json');
  if (
    !existsSync(installed) ||
    statSync(installed).mtimeMs < statSync(join(ROOT, 'package-lock.json')).mtimeMs - 5000
  ) {
    console.log('Installing npm packages, Codex among them.');
    must('npm', ['ci', '--include=dev', '--include=optional', '--ignore-scripts'], { cwd: ROOT });
  }
  must(process.execPath, ['scripts/build.js'], { cwd: ROOT });
  if (canUseNamespaces()) installPackages();
}

function installPackages() {
  const missing = PACKAGES.filter(([, present]) => !present());
  if (missing.length === 0) return;
  const names = missing.map(([name]) => name);
  if (!which('apt-get')) throw new Error(`Install these, or run as an ordinary user: ${names.join(', ')}.`);
  console.log(`This machine lacks ${names.join(', ')}. Installing them, without starting any service.`);
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive', NEEDRESTART_SUSPEND: '1' } };
  const apt = (...args) => must('apt-get', ['-o', 'DPkg::Lock::Timeout=120', ...args], options);
  const services = missing.flatMap(([, , units = []]) => units);
  const unused = services.filter((unit) => !succeeds('systemctl', ['is-enabled', unit]));
  apt('update');
  // Newer releases ship Docker's client in a package of its own.
  if (!which('docker') && succeeds('apt-cache', ['show', 'docker-cli'])) names.push('docker-cli');
  withoutServices(() => apt('install', '--yes', '--no-install-recommends', ...names));
  // Nor may they start at the next boot.
  for (const unit of unused) succeeds('systemctl', ['disable', unit]);
}

/** Debian's packages ask this script before they start a service; 101 means no. */
function withoutServices(install) {
  const policy = '/usr/sbin/policy-rc.d';
  const kept = existsSync(policy) && `${policy}.before-envhop-lab`;
  if (kept) renameSync(policy, kept);
  try {
    writeScript(policy, 'exit 101');
    install();
  } finally {
    if (kept) renameSync(kept, policy);
    else rmSync(policy, { force: true });
  }
}
