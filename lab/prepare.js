// Installs what the demo and the tests need. Uses nothing but Node, since it runs in a fresh clone.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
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
  ['mksh', () => which('mksh')],
  ['libarchive-tools', () => which('bsdtar')],
  ['fish', () => which('fish')],
  ['tcsh', () => which('tcsh')],
  ['environment-modules', () => existsSync('/usr/share/modules/init')],
  ['bash-completion', () => existsSync('/usr/share/bash-completion/bash_completion')],
  ['vim-tiny', () => which('vim.tiny')],
  ['ripgrep', () => existsSync('/usr/bin/rg')],
  ['rsync', () => which('rsync')],
  ['python3-minimal', () => existsSync('/usr/bin/python3')],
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
  if (!hasLockedPackages()) {
    console.log('Installing npm packages, Codex among them.');
    must('npm', ['ci', '--include=dev', '--include=optional', '--ignore-scripts'], { cwd: ROOT });
  }
  must(process.execPath, ['scripts/build.js'], { cwd: ROOT });
  if (!canUseNamespaces()) return;
  installPackages(PACKAGES);
  // Debian 12 has only Compose's first version.
  if (which('micromamba')) installPrograms('compose', ['docker-compose=5.5.1']);
  else installPackages([['docker-compose', () => which('docker-compose')]]);
}

function hasLockedPackages() {
  const read = (file) => JSON.parse(readFileSync(join(ROOT, file), 'utf8'));
  const isThere = ([folder, { version }]) =>
    existsSync(join(ROOT, folder, 'package.json')) && read(join(folder, 'package.json')).version === version;
  const codex = `node_modules/@openai/codex-${process.platform}-${process.arch}`;
  // The other optional packages are for other platforms.
  return Object.entries(read('package-lock.json').packages)
    .filter(([folder, { optional }]) => folder && (!optional || folder === codex))
    .every(isThere);
}

export function prepareClusters() {
  if (!canUseNamespaces()) throw new Error('Kubernetes and Slurm need the namespace lab, which needs root on Linux.');
  installPackages([
    ['openssl', () => which('openssl')],
    ['munge', () => which('munged'), ['munge.service']],
    ['slurmctld', () => which('slurmctld'), ['slurmctld.service']],
    ['slurmd', () => which('slurmd'), ['slurmd.service']],
    ['slurm-client', () => which('srun')],
    ['containernetworking-plugins', () => existsSync('/usr/lib/cni/ptp')],
  ]);
  const parts = ['server', 'node', 'client'].map((part) => `kubernetes-${part}=1.34.3`);
  installPrograms('kubernetes', [...parts, 'etcd']);
  installFromConda(condaFolder('apptainer'), ['apptainer=1.4.5']);
}

/** Conda cannot be moved, and the hosts' accounts may not be able to read the checkout. */
const CONDA = '/var/cache/envhop-lab/conda';

/** The prefix of a real conda, if there is one. */
export const findConda = () => process.env.ENVHOP_TEST_CONDA || (isInstalled(CONDA) ? CONDA : undefined);

export function prepareConda() {
  if (canUseNamespaces() && which('micromamba') && !findConda()) installFromConda(CONDA, ['conda']);
}

/** For CI, which also checks the shell scripts and the workflow. */
export function prepareLinters() {
  installPackages([['shellcheck', () => which('shellcheck')]]);
  installPrograms('actionlint', ['actionlint']);
}

/** Where `installPrograms` puts a set of programs. */
export const condaFolder = (name) => join(ROOT, 'node_modules/.cache/envhop-lab', name);

const installPrograms = (name, packages) => installFromConda(condaFolder(name), packages, ['--no-deps']);

const isInstalled = (folder) => existsSync(join(folder, 'installed'));

function installFromConda(folder, packages, flags = []) {
  if (isInstalled(folder)) return;
  if (!which('micromamba')) throw new Error(`Install micromamba, which fetches ${packages.join(', ')}.`);
  console.log(`Installing ${packages.join(', ')} from conda-forge, into ${folder}.`);
  rmSync(folder, { recursive: true, force: true });
  must('micromamba', ['create', '--yes', ...flags, '--prefix', folder, '--channel', 'conda-forge', ...packages]);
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
