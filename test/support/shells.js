// Kinds of target that differ in their shell and tools, each made of a PATH of its own on the `local` target.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, vi } from 'vitest';
import { must, ROOT, shellWord, succeeds, UTF8_LOCALE, which, writeScript } from '../../lab/programs.js';
import { LOCAL } from '../../src/hops/target.ts';
import { Machines } from '../../src/machine/machines.ts';

const words = (text) => text.split(/\s+/);

/** What Linux, macOS and the BSDs all have. */
const COMMON = words(`[ awk base64 basename cat chgrp chmod chown cksum cmp comm cp cut date dd df diff dirname du echo
  env expr false find fold git grep gzip gunzip head hostname id kill ln ls mkdir mkfifo mktemp mv nice nohup od paste
  pgrep pkill printenv printf ps pwd readlink rm rmdir script sed seq sleep sort split stat stty sync tail tee test
  touch tr true tty uname uniq wc which whoami xargs yes`);
const LINUX = words('flock getent md5sum nproc realpath setsid sha1sum sha256sum stdbuf tac tar timeout truncate');
const MAC = words('perl realpath shasum');
const READ_PROC = ['ps', 'pgrep', 'pkill'];

const likeMac = (name, sh) => ({
  name,
  sh,
  programs: [...COMMON, ...MAC],
  renamed: { tar: 'bsdtar', ...(basename(sh).startsWith('bash') && { bash: sh }) },
  hidesProc: true,
});

/** Where there is a `bash`, it runs an agent's commands, and `sh` runs only envhop's scripts. */
export const SET_UPS = [
  { name: 'dash', sh: 'dash', programs: [...COMMON, ...LINUX, 'bash', 'perl'] },
  { name: 'busybox', sh: 'busybox' },
  likeMac('mac', process.platform === 'darwin' ? '/bin/bash' : 'bash'),
  { name: 'bsd', sh: 'mksh', programs: [...COMMON, 'openssl'], renamed: { tar: 'bsdtar' }, hidesProc: true },
  { name: 'zsh', sh: 'zsh', programs: [...COMMON, ...LINUX] },
  ...(process.env.ENVHOP_TEST_SHELLS?.split(delimiter).filter(Boolean) ?? []).map((path) => likeMac(path, path)),
];

/**
 * Declares the tests of `body` once for each set-up, or for those named. While a set-up's tests run, this process has
 * its environment, so they may be concurrent with each other, but the set-ups may not.
 *
 * `body` gets an object whose `name` and traits are there at once, and the rest inside a test or hook.
 */
export function describeShells(body, { only, except = [] } = {}) {
  for (const setUp of SET_UPS.filter(({ name }) => (only?.includes(name) ?? true) && !except.includes(name))) {
    describe(setUp.name, { concurrent: false }, () => body(useSetUp(setUp)));
  }
}

function useSetUp(setUp) {
  const problem = findProblem(setUp);
  const opened = [];
  const shell = {
    name: setUp.name,
    hasProc: process.platform === 'linux' && !setUp.hidesProc,
    /** A `Machines` of the test's own, as a second envhop would have. It is closed with the set-up at the latest. */
    newMachines() {
      opened.push(new Machines({ connectSeconds: 30, mayPrompt: false }));
      return opened.at(-1);
    },
    /** The machine that the set-up's tests share. One that failed is replaced. */
    get machine() {
      return shell.machines.to(LOCAL);
    },
    newFolder: () => mkdtempSync(join(shell.home, 'work-')),
  };
  beforeEach((context) => context.skip(problem !== undefined, problem));
  if (problem) return shell;

  let root;
  beforeAll(() => {
    root = realpathSync(mkdtempSync('/tmp/envhop-sh-'));
    Object.assign(shell, install(setUp, root));
    for (const name of Object.keys(process.env))
      if (!/^(VITEST|FUZZ_|ENVHOP_LAB)/.test(name)) vi.stubEnv(name, undefined);
    for (const [name, value] of Object.entries(shell.env)) vi.stubEnv(name, value);
    shell.machines = shell.newMachines();
  });
  afterAll(async () => {
    await Promise.all(opened.map((machines) => machines.close()));
    vi.unstubAllEnvs();
    // Only root can empty a read-only folder.
    succeeds('chmod', ['-R', 'u+rwX', root]);
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  return shell;
}

function findProblem({ sh, renamed = {}, hidesProc }) {
  if (sh === 'busybox' && process.platform !== 'linux') return 'needs Linux';
  const missing = [sh, ...Object.values(renamed)].find((program) => !locate(program));
  if (missing) return `needs ${missing}`;
  if (hidesProc && process.platform === 'linux' && !succeeds('unshare', [...ownMounts(), 'true'])) {
    return 'needs root, or user namespaces, to hide /proc';
  }
  return undefined;
}

const locate = (program) => (program.includes('/') ? realpathSync(program) : which(program));

/** The flags with which `unshare` lets a program mount. */
const ownMounts = () => (process.getuid() === 0 ? ['--mount'] : ['--map-current-user', '--keep-caps', '--mount']);

function install({ sh, programs, renamed = {}, hidesProc }, root) {
  const [bin, entry, home, tmp] = ['bin', 'entry', 'home', 'tmp'].map((name) => join(root, name));
  for (const folder of [bin, entry, home, tmp]) mkdirSync(folder);
  const hides = hidesProc && process.platform === 'linux';
  const paths = programs
    ? programs.map((name) => [name, which(name)])
    : words(must(which('busybox'), ['--list']).trim()).map((name) => [name, which('busybox')]);
  const links = new Map([...paths, ...Object.entries({ ...renamed, sh }).map(([name, real]) => [name, locate(real)])]);
  for (const [name, path] of links)
    if (path && !(hides && READ_PROC.includes(name))) symlinkSync(path, join(bin, name));
  if (hides) hideProc({ root, bin, entry });
  writeScript(
    join(entry, 'envhop'),
    `exec ${shellWord(process.execPath)} ${shellWord(join(ROOT, 'dist/envhop.cjs'))} "$@"`,
  );
  // The machine's /etc/profile would give a login shell all of the machine's programs.
  writeFileSync(join(home, '.profile'), `PATH=${bin}\n`);
  const env = {
    HOME: home,
    TMPDIR: tmp,
    PATH: `${entry}:${bin}`,
    SHELL: join(bin, 'sh'),
    ENVHOP_HOME: join(root, 'envhop'),
    TERM: 'xterm-256color',
    LANG: UTF8_LOCALE,
  };
  return { home, tmp, bin, env };
}

/** The `sh` that envhop starts covers /proc for all below it. `ps` and its kin uncover it, since a BSD's need none. */
function hideProc({ root, bin, entry }) {
  const proc = join(root, 'proc');
  mkdirSync(proc);
  const isRoot = process.getuid() === 0;
  const [unshare, mount, setpriv] = ['unshare', 'mount', 'setpriv'].map(which);
  const inOwnMounts = (flags, steps) => `exec ${unshare} ${flags.join(' ')} /bin/sh -c '${steps.join(' && ')}' sh "$@"`;
  // A `ps` in a further user namespace could not read environments, so the right to mount is passed on to it.
  const asUser = isRoot ? '' : `${setpriv} --inh-caps=-all,+sys_admin --ambient-caps=-all,+sys_admin `;
  const cover = [`${mount} -n --rbind /proc ${proc}`, `${mount} -n -t tmpfs none /proc`];
  writeScript(join(entry, 'sh'), inOwnMounts(ownMounts(), [...cover, `PATH=${bin} exec ${asUser}${bin}/sh "$@"`]));

  for (const name of READ_PROC) {
    const steps = [`${mount} -n --rbind ${proc} /proc`, `exec ${which(name)} "$@"`];
    writeScript(join(bin, name), inOwnMounts(['--mount'], steps));
  }
}
