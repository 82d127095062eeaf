import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { hostPlatform } from '../../src/agents/codex/runtime/platform.ts';
import { Provisioner } from '../../src/agents/codex/runtime/provisioner.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { machinesOf } from '../support/hop-checks.js';
import { inContainer, needs, newBareHost, newContainer, onHost, WHERE } from '../support/hosts.js';
import { newCodexPayload } from '../support/payload.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, FULL_ACCESS, newPerson, newWorld } from '../support/world.js';

const MB = 1e6;
const RUNTIME = `codex-0.0.0-${hostPlatform().npm}`;

/** The real provisioner, with `program` in place of Codex and small scripts in place of the rest. */
function newProvisioning(program = randomBytes(2 * MB)) {
  const person = newPerson();
  const [machines, progress, downloads] = [machinesOf(person), [], []];
  const packages = new Packages('0.0.0', newCodexPayload(person, program));
  const filesFor = packages.filesFor.bind(packages);
  packages.filesFor = (platform, report) => downloads.push(platform.npm) && filesFor(platform, report);
  const newProvisioner = () => new Provisioner(machines, packages);
  return {
    progress,
    downloads,
    provide: (id) => newProvisioner().provide(parseTarget(id), (text) => progress.push(text)),
    foresee: (id) => newProvisioner().foreseeSandboxProblem(parseTarget(id), () => {}),
  };
}

test("Codex's own runtime is copied with progress on screen, runs, and is not copied again", async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ top: FULL_ACCESS });
  const host = await newBareHost();
  const flags = [...ALLOW_ALL, '--runtime', 'codex'];
  const enter = async (agent) => {
    expect(await agent.switch(host.id)).toContain('Runtime: codex');
    expect(await agent.shell(`${WHERE}; echo "[$CODEX_HOME]"; rg --version`)).toMatch(/at:h1\n\[\]\nripgrep/);
  };
  const tui = await openTui(world, flags);
  const turn = await tui.begin(enter);
  await tui.sees(/(copying|checking) the runtime/);
  await turn.done();
  expect((await world.codex([...flags, 'exec'], enter)).stderr).not.toContain('the runtime');
});

test('crosses the network once for a host and its container, and not at all when it is there', async (context) => {
  needs(context, 'docker');
  const [host, name, { provide }] = [await newBareHost({}), await newContainer('h1'), newProvisioning()];
  const both = async () => [await provide(`${host.id}>docker:${name}`), await provide(host.id)];
  expect(await both()).toEqual([`/root/.cache/envhop/${RUNTIME}`, `${host.root}/${RUNTIME}`]);
  const first = host.wire.sent;
  expect(first).toBeLessThan(1.1 * 2 * MB);
  await both();
  expect(host.wire.sent - first).toBeLessThan(0.05 * MB);
  expect(await inContainer('h1', name, `ls -A /root; /root/.cache/envhop/${RUNTIME}/codex-path/rg`)).toBe(
    '.cache\nhello',
  );
});

test('on a slow link it is compressed, shows progress, and goes on from where the link broke', async () => {
  // The first 4 MB go uncompressed, to time the link, and the rest shrinks to nothing.
  const { provide, progress } = newProvisioning(Buffer.concat([randomBytes(3 * MB), Buffer.alloc(27 * MB)]));
  const host = await newBareHost({ rate: 2.8 * MB, cutAfter: 2.9 * MB });
  await provide(host.id);
  expect(progress).toContainEqual(expect.stringMatching(/^copying the runtime, [1-9]\d?% of 30 MB$/));
  expect(host.wire.cuts).toBe(1);
  expect(host.wire.sent).toBeLessThan(9 * MB);
  expect(await onHost('h1', `wc -c <${host.root}/${RUNTIME}/bin/codex`)).toBe(`${30 * MB}`);
});

test('several that take over an abandoned, damaged copy at the same moment end with one, checked by hash', async () => {
  const [host, { provide }] = [await newBareHost(), newProvisioning()];
  const folder = `${host.root}/${RUNTIME}`;
  await onHost('h1', `mkdir -p ${folder}.part.gone/codex-path; printf broken >${folder}.part.gone/codex-path/rg`);
  expect(await Promise.all([1, 2, 3].map(() => provide(host.id)))).toEqual([folder, folder, folder]);
  expect(await onHost('h1', `ls ${host.root}; ${folder}/codex-path/rg`)).toBe(`${RUNTIME}\nhello`);
});

const AS_32_BIT = 'rm /bin/sh; printf "#!/bin/ash\\nexec linux32 ash" >/bin/sh; chmod +x /bin/sh';

test.for([
  [/is on a read-only disk/, '--read-only', '', 0],
  [/\/tmp\/envhop-0 is on a noexec disk/, '--read-only --tmpfs /tmp:noexec', '', 0],
  [/no build for Linux on (i686|arm)/, '', AS_32_BIT, 0],
  [/it has no `sh`/, '', 'rm /bin/sh', 0],
  [/has too little space \(1 MB\)/, '--read-only --tmpfs /tmp:exec,size=1m', '', 1],
  // Where a copy has begun, free space is not judged beforehand.
  [/no space left/, '--tmpfs /root:exec,size=1m', `mkdir -p /root/.cache/envhop/${RUNTIME}.part.0`, 1],
])('a target is refused with %s, and nothing stays there', async ([cause, options, damage, fetched], context) => {
  needs(context, 'docker');
  const [name, { provide, downloads }] = [await newContainer('h1', options), newProvisioning()];
  if (damage) await inContainer('h1', name, damage);
  await expect(provide(`docker:${name}`)).rejects.toThrow(cause);
  expect(downloads).toHaveLength(fetched);
  expect(await onHost('h1', `docker exec ${name} find /tmp /root -name "codex*"`)).toBe('');
});

test('a uid with no account or home gets it', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', '--user 4321');
  expect(await newProvisioning().provide(`docker:${name}`)).toMatch(new RegExp(`/tmp/envhop-4321/${RUNTIME}$`));
});

test('bwrap is fetched only for a target that may allow user namespaces', async (context) => {
  needs(context, 'docker');
  const [name, { foresee, downloads }] = [await newContainer('h1'), newProvisioning()];
  expect(await foresee(`docker:${name}`)).toBe('no user namespace can be created: operation not permitted');
  expect(downloads).toEqual([]);

  const open = await newContainer('h1', '--security-opt seccomp=unconfined --security-opt apparmor=unconfined');
  expect(await foresee(`docker:${open}`)).toBe(undefined);
  expect([downloads.length, await inContainer('h1', open, 'find /root -type f')]).toEqual([1, '']);
});
