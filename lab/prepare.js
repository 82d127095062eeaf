// Installs what the demo and the tests need. Uses nothing but Node, since it runs in a fresh clone.
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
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
  ['sudo', () => which('sudo')],
  [
    'podman',
    () => which('podman'),
    [
      'podman.service',
      'podman.socket',
      'podman-restart.service',
      'podman-auto-update.service',
      'podman-auto-update.timer',
    ],
  ],
  ['uidmap', () => which('newuidmap')],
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
  if (!canUseNamespaces()) return;
  installPackages(PACKAGES);
  // Debian 12 has only Compose's first version.
  if (which('micromamba')) installFromConda('compose', ['docker-compose=5.5.1']);
  else installPackages([['docker-compose', () => which('docker-compose')]]);
}

export function prepareClusters() {
  if (!canUseNamespaces()) throw new Error('Kubernetes and Slurm need the namespace lab, which needs root on Linux.');
  installPackages([
    ['openssl', () => which('openssl')],
    ['munge', () => which('munged'), ['munge.service']],
    ['slurmctld', () => which('slurmctld'), ['slurmctld.service']],
    ['slurmd', () => which('slurmd'), ['slurmd.service']],
    ['slurm-client', () => which('srun')],
  ]);
  const parts = ['server', 'node', 'client'].map((part) => `kubernetes-${part}=1.34.3`);
  installFromConda('kubernetes', [...parts, 'etcd']);
}

/** Where `installFromConda` puts a set of programs. */
export const condaFolder = (name) => join(ROOT, 'node_modules/.cache/envhop-lab', name);

function installFromConda(name, packages) {
  const folder = condaFolder(name);
  if (existsSync(join(folder, 'installed'))) return;
  if (!which('micromamba')) throw new Error(`Install micromamba, which fetches ${packages.join(', ')}.`);
  console.log(`Installing ${packages.join(', ')} from conda-forge, below node_modules.`);
  rmSync(folder, { recursive: true, force: true });
  must('micromamba', ['create', '--yes', '--no-deps', '--prefix', folder, '--channel', 'conda-forge', ...packages]);
  writeFileSync(join(folder, 'installed'), '');
}

function installPackages(packages) {
  const missing = packages.filter(([, present]) => !present());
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
