import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lab } from '../../lab/lab.js';
import { ROOT, writeScript } from '../../lab/programs.js';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { packingFor } from '../../src/agents/codex/runtime/packing.ts';
import { hostPlatform, platformOf } from '../../src/agents/codex/runtime/platform.ts';
import { Provisioner } from '../../src/agents/codex/runtime/provisioner.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { finish } from '../../src/link/stream.ts';
import { machinesOf } from '../support/hop-checks.js';
import { IN_BOX, inContainer, needs, newBareHost, newContainer, onHost, WHERE } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, FULL_ACCESS, newPerson, newWorld } from '../support/world.js';

const { version } = JSON.parse(readFileSync(join(ROOT, 'node_modules/@openai/codex/package.json'), 'utf8'));
const RUNTIME = `codex-${version}-${process.platform}-${process.arch}`;
const MB = 1e6;

async function newProvisioningWorld() {
  const world = await newWorld({ top: FULL_ACCESS });
  mkdirSync(world.env.ENVHOP_HOME);
  const patterns = ['ssh:*', 'ssh:*>docker:*'].map((pattern) => `"${pattern}" = "codex"`);
  writeFileSync(join(world.env.ENVHOP_HOME, 'config.toml'), ['[runtimes]', ...patterns].join('\n'));
  return world;
}

const enters = (id, place = 'h1') =>
  async function script(agent) {
    expect(await agent.switch(id)).toContain(`[${id}] Switched`);
    expect(await agent.shell(WHERE)).toContain(`at:${place}`);
  };

const runtimeBytes = async (root) => Number(await onHost('h1', `wc -c <${root}/${RUNTIME}/bin/codex`));

test('crosses the network once for a host and its container, and not at all when it is there', async (context) => {
  needs(context, 'docker');
  const world = await newProvisioningWorld();
  const host = await newBareHost({});
  const name = await newContainer('h1');
  await inContainer('h1', name, 'echo "touch /decoy-ran" >/bin/codex; chmod +x /bin/codex');
  const both = async (agent) => {
    await enters(`${host.id}>docker:${name}`, name)(agent);
    expect(await agent.shell('echo "[$CODEX_HOME]"; rg --version')).toMatch(/\[\]\nripgrep/);
    await enters(host.id)(agent);
  };
  expect((await world.exec(both)).stderr).toContain('copying the runtime');
  const first = host.wire.sent;
  expect(first).toBeLessThan(1.1 * (await runtimeBytes(host.root)));

  expect((await world.exec(both)).stderr).not.toContain('copying the runtime');
  expect(host.wire.sent - first).toBeLessThan(1 * MB);
  expect(await inContainer('h1', name, 'ls -A /root; ls /decoy-ran 2>/dev/null; cat /bin/codex')).toBe(
    '.cache\ntouch /decoy-ran',
  );
});

test('on a slow link it is compressed, shows progress, and goes on from where the link broke', async (context) => {
  needs(context, 'tmux');
  const world = await newProvisioningWorld();
  const host = await newBareHost({ rate: 12 * MB, cutAfter: 80 * MB });
  const tui = await openTui(world, ALLOW_ALL);
  const turn = await tui.begin(enters(host.id));
  await tui.sees(/copying the runtime, [1-4]\d% of \d+ MB/);
  await tui.sees(/copying the runtime, [5-9]\d% of \d+ MB/);
  await turn.done();
  expect(host.wire.cuts).toBe(1);
  expect(host.wire.sent).toBeLessThan(0.6 * (await runtimeBytes(host.root)));
});

test.for([1e6, 4e6, 1e7, 1e9])(
  'at %d bytes a second, what is packed unpacks the same in BusyBox',
  async (rate, context) => {
    needs(context, 'docker');
    const machine = machinesOf(newPerson()).to(parseTarget(IN_BOX.h1));
    const { pack, unpack } = await packingFor(machine, rate);
    const [stream, text] = [await machine.link.stream('"$@"', unpack), 'some text '.repeat(300)];
    await pipeline([text], pack(), stream.stdin);
    expect(await finish(stream)).toMatchObject({ status: 0, stdout: text });
  },
);

test('a killed install leaves no runtime, and two that race to take it over end with one, checked by hash', async () => {
  const world = await newProvisioningWorld();
  const host = await newBareHost();
  const { prompt } = world.model.turn((agent) => agent.switch(host.id));
  const { child } = world.start(['envhop', 'codex', ...ALLOW_ALL, 'exec', prompt]);
  await onHost('h1', `until [ -s ${host.root}/${RUNTIME}.part.*/bin/codex ]; do sleep 0.02; done`);
  child.kill('SIGKILL');
  expect(await onHost('h1', `ls ${host.root}`)).toMatch(new RegExp(`^${RUNTIME}\\.part\\.\\w+$`));

  await onHost('h1', `printf broken | dd of=$(echo ${host.root}/*/codex-path/rg) conv=notrunc 2>&1`);
  await Promise.all([world.exec(enters(host.id)), world.exec(enters(host.id))]);
  expect(await onHost('h1', `ls ${host.root}`)).toBe(`${RUNTIME}\nhome`);
  expect(await onHost('h1', `${host.root}/${RUNTIME}/codex-path/rg --version`)).toContain('ripgrep');
});

test('each target that cannot take the runtime says why, and the thread stays', async (context) => {
  needs(context, 'docker');
  const world = await newProvisioningWorld();
  const cases = [
    ['--read-only', '', /is on a read-only disk/],
    ['--read-only --tmpfs /tmp:noexec,size=400m', '', /\/tmp\/envhop-0 is on a noexec disk/],
    ['--read-only --tmpfs /tmp:exec,size=8m', '', /has too little space \(8 MB\)/],
    // Where a transfer has begun, free space is not judged beforehand.
    [
      '--tmpfs /root:exec,size=8m',
      `mkdir -p /root/.cache/envhop/codex-0.177.3-linux-${process.arch}.part.0`,
      /no space left/,
    ],
    [
      '',
      'rm /bin/sh; printf "#!/bin/ash\\nexec linux32 ash" >/bin/sh; chmod +x /bin/sh',
      /no build for Linux on (i686|arm)/,
    ],
    ['', 'rm /bin/sh', /it has no `sh`/],
  ];
  await world.exec(async (agent) => {
    await agent.switch('ssh:h1');
    for (const [options, damage, cause] of cases) {
      const name = await newContainer('h1', options);
      if (damage) await inContainer('h1', name, damage);
      const result = await agent.switch(`ssh:h1>docker:${name}`);
      expect(result).toMatch(new RegExp(`\\[ssh:h1\\] Cannot .* ssh:h1>docker:${name}`));
      expect(result).toMatch(cause);
      expect(await onHost('h1', `docker exec ${name} find /tmp /root -name "codex*"`)).toBe('');
    }
    expect(await agent.shell(WHERE)).toContain('at:h1');
  });
});

test('works for a uid with no account or home', async (context) => {
  needs(context, 'docker');
  const world = await newProvisioningWorld();
  const name = await newContainer('h1', '--user 4321');
  await world.exec(enters(`ssh:h1>docker:${name}`, name));
});

test("fetches another platform's runtime from npm, in exactly the local version", async () => {
  const person = newPerson();
  vi.stubEnv('ENVHOP_HOME', person.env.ENVHOP_HOME).stubEnv('PATH', lab.path);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [cpu, elfMachine] = process.arch === 'arm64' ? ['x86_64', 62] : ['aarch64', 183];
  const files = await new Packages(version, undefined).filesFor(platformOf('Linux', cpu), () => {});
  const content = (name) => readFileSync(files.find((file) => file.name === name).path);
  expect(JSON.parse(content('codex-package.json'))).toMatchObject({ version, target: `${cpu}-unknown-linux-musl` });
  expect(content('bin/codex').readUInt16LE(18)).toBe(elfMachine);
  await expect(new Packages('0.0.0', undefined).filesFor(platformOf('Linux', cpu), () => {})).rejects.toThrow(
    /cannot fetch @openai\/codex@0\.0\.0-linux-/,
  );
});

test('a Codex that was not installed as a package asks npm for its runtime too', async () => {
  const world = await newProvisioningWorld();
  const host = await newBareHost();
  const bin = join(world.home, 'bin');
  mkdirSync(bin);
  writeScript(join(bin, 'codex'), `exec ${lab.dir}/bin/codex "$@"`);
  writeScript(join(bin, 'npm'), 'echo "npm error offline" >&2; exit 1');
  const script = async (agent) =>
    expect(await agent.switch(host.id)).toContain(`cannot fetch @openai/${RUNTIME.replace('-', '@')}: offline`);
  await world.codex([...ALLOW_ALL, 'exec'], script, { env: { PATH: `${bin}:${lab.path}` } });
});

test('of several that take over one abandoned copy at the same moment, none fails', async () => {
  const [host, person] = [await newBareHost(), newPerson()];
  const payload = join(person.home, 'payload');
  for (const name of hostPlatform().files) {
    mkdirSync(dirname(join(payload, name)), { recursive: true });
    writeFileSync(join(payload, name), name);
  }
  const folder = `${host.root}/codex-0.0.0-${hostPlatform().npm}`;
  await onHost('h1', `mkdir -p ${folder}.part.gone`);
  const machines = machinesOf(person);
  const install = () =>
    new Provisioner(machines, new Packages('0.0.0', payload)).provide(parseTarget(host.id), () => {});
  expect(await Promise.all([install(), install(), install()])).toEqual([folder, folder, folder]);
});
