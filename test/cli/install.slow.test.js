// These fetch from the real npm registry.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { lab } from '../../lab/lab.js';
import { must, ROOT, writeScript } from '../../lab/programs.js';
import { PINNED_VERSION } from '../../src/agents/codex/install/pinned.ts';
import { findPinnedPackage } from '../../src/agents/codex/install/pinned-package.ts';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { platformOf } from '../../src/agents/codex/runtime/platform.ts';
import { BOX, has, IN_BOX, newBareHost, newFolder, onHost, WHERE } from '../support/hosts.js';
import { ALLOW_ALL, newPerson, newWorld } from '../support/world.js';

/** A new repository with the checkout's files as they are now, so that packing cannot disturb the build under test. */
function copyOfCheckout(folder, options) {
  const files = must('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT }).split(
    '\0',
  );
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    cpSync(join(ROOT, file), join(folder, file));
  }
  const commit =
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm copy';
  must('sh', ['-c', commit], { ...options, cwd: folder });
}

const bytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

/** A PATH with `first`, ssh and Node, and no Codex. Its npm reaches the registry until `goOffline`. */
function machineWithoutCodex(world, first) {
  const tools = join(world.home, 'tools');
  mkdirSync(tools);
  for (const name of ['ssh', 'node']) symlinkSync(`${lab.dir}/bin/${name}`, join(tools, name));
  writeScript(join(tools, 'npm'), `exec ${lab.dir}/bin/npm "$@"`);
  return {
    env: { PATH: `${first}:${tools}:/usr/bin:/bin` },
    goOffline: () => writeScript(join(tools, 'npm'), 'echo "npm error network is down" >&2; exit 1'),
  };
}

async function installFrom(route) {
  const world = await newWorld();
  const [source, prefix] = [join(world.home, 'source'), join(world.home, 'prefix')];
  const npm = async (args, cwd) => {
    const { code, stdout, stderr } = await world.start(['npm', ...args], { cwd }).result;
    expect(code, stderr).toBe(0);
    return stdout.trim().split('\n').at(-1);
  };
  copyOfCheckout(source, { env: world.env });
  // Whoever packs has installed already.
  if (route === 'tarball') symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  const spec = route === 'tarball' ? join(source, await npm(['pack'], source)) : `git+file://${source}`;
  // As in the README. From a git URL, a script has to build the package.
  const flags = route === 'tarball' ? ['--ignore-scripts'] : [];
  await npm(['install', '--global', ...flags, '--prefix', prefix, spec], world.home);
  rmSync(source, { recursive: true });
  expect(bytesIn(join(prefix, 'lib'))).toBeLessThan(10e6);
  return { world, ...machineWithoutCodex(world, `${prefix}/bin`) };
}

function mainJob(world, env, meanwhile = async () => {}) {
  const [id, place] = has('docker') ? [IN_BOX.h2, BOX.h2] : ['ssh:h2', 'h2'];
  const script = async (agent) => {
    await meanwhile();
    await agent.switch(id);
    expect(await agent.shell(WHERE)).toContain(`at:${place}`);
  };
  return world.codex([...ALLOW_ALL, '--unconfined', id, 'exec'], script, { env });
}

// Only to end a hang: these download and unpack 400 MB while other tests run.
const LONG = { timeout: 900_000 };

test(
  'installed from a tarball, it fetches Codex for the main job, and clean waits until it is done',
  LONG,
  async () => {
    const { world, env } = await installFrom('tarball');
    const stateOfCodex = async (...flags) => {
      const { stdout } = await world.envhop(['clean', '--json', ...flags], { env });
      return JSON.parse(stdout).find(({ path }) => path.endsWith('-full'))?.state;
    };
    const { stderr } = await mainJob(world, env, async () => expect(await stateOfCodex('--dry-run')).toBe('in-use'));
    expect(stderr).toContain(`envhop: fetching Codex ${PINNED_VERSION}`);
    expect(await stateOfCodex('--dry-run')).toBe('unused');
  },
);

test('installed from a git URL, it does the main job offline after doctor --fetch', LONG, async () => {
  const { world, env, goOffline } = await installFrom('git');
  expect((await world.envhop(['doctor'], { env })).stdout).toContain('`envhop doctor --fetch`');
  expect((await world.envhop(['doctor', '--fetch'], { env })).stdout).toContain(`${PINNED_VERSION}, envhop's own`);
  goOffline();
  expect((await mainJob(world, env)).stderr).not.toContain('fetching');
});

test('offline, a bare program of Codex serves as the runtime', LONG, async () => {
  const world = await newWorld({ model: PLAIN_MODEL });
  const [bin, installed] = [join(world.home, 'bin'), join(world.home, 'installed')];
  cpSync(join(findPinnedPackage(), 'bin/codex'), join(bin, 'codex'));
  for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(installed, name), { recursive: true });
  symlinkSync(join(installed, 'dist/envhop.cjs'), join(bin, 'envhop'));
  const { env, goOffline } = machineWithoutCodex(world, bin);
  goOffline();
  const [host, cwd] = [await newBareHost(), await newFolder('h1')];
  const script = async (agent) => {
    expect(await agent.switch(host.id, { cwd })).toContain('Runtime: codex');
    expect(await agent.shell(WHERE)).toContain('at:h1');
    await agent.patch(addFile('a', 'patched'));
  };
  await world.codex([...ALLOW_ALL, '--unconfined', host.id, '--runtime', 'codex', 'exec'], script, { env });
  expect(await onHost('h1', `cat ${cwd}/a; ls ${host.root}`)).toMatch(/^patched\ncodex-\S+-bare$/m);
});

test("another platform's runtime is fetched in exactly the local version", LONG, async () => {
  vi.stubEnv('ENVHOP_HOME', newPerson().env.ENVHOP_HOME).stubEnv('PATH', lab.path);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [cpu, elfMachine] = process.arch === 'arm64' ? ['x86_64', 62] : ['aarch64', 183];
  const filesOf = (version) => new Packages(version, undefined).filesFor(platformOf('Linux', cpu), () => {});
  const files = await filesOf(PINNED_VERSION);
  const content = (name) => readFileSync(files.find((file) => file.name === name).path);
  const target = `${cpu}-unknown-linux-musl`;
  expect(JSON.parse(content('codex-package.json'))).toMatchObject({ version: PINNED_VERSION, target });
  expect(content('bin/codex').readUInt16LE(18)).toBe(elfMachine);
  await expect(filesOf('0.0.0')).rejects.toThrow(/cannot fetch @openai\/codex@0\.0\.0-linux-/);
});
