import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addFile } from '../../lab/agent.js';
import { PINNED_VERSION } from '../../src/agents/codex/install/pinned.ts';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { Provisioner } from '../../src/agents/codex/runtime/provisioner.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { machinesOf } from '../support/hop-checks.js';
import { inContainer, needs, newBareHost, newContainer, WHERE } from '../support/hosts.js';
import { newCodexPayload } from '../support/payload.js';
import { PIXEL } from '../support/pixel.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, FULL_ACCESS, newWorld } from '../support/world.js';

test('under full access nothing is installed, so a read-only container with no account works', async (context) => {
  needs(context, 'docker');
  const world = await newWorld({ top: FULL_ACCESS });
  const name = await newContainer('h1', '--read-only --user 4321');
  await world.exec(async (agent) => {
    expect(await agent.switch(`ssh:h1>docker:${name}`, { cwd: '/dev/shm' })).toContain('Runtime: shell');
    await agent.patch(addFile('a', PIXEL));
    expect(await agent.shell(`${WHERE}; base64 -d a >i.png; rm a`)).toContain(`at:${name}`);
    expect(await agent.image('i.png')).toContain('data:image/png');
    expect(await agent.shell('tty; rm i.png', { tty: true })).toContain('/dev/pts');
  });
  await expect.poll(() => inContainer('h1', name, 'ls -A /dev/shm')).toBe('');
});

test('under the sandbox, a host gets the runtime, and a container that cannot sandbox nothing', async (context) => {
  needs(context, 'docker');
  const world = await newWorld();
  const host = await newBareHost({});
  const name = await newContainer('h1');
  await world.exec(async (agent) => {
    expect(await agent.switch(`${host.id}>docker:${name}`)).toContain('Runtime: shell');
    expect(await agent.shell('touch /ran')).toContain('--unconfined');
    expect(host.wire.sent).toBeLessThan(0.3e6);
    expect(await agent.switch('ssh:h1')).toContain('Runtime: codex');
    expect((await world.envhop(['status'])).stdout).toContain('codex runtime');
  });
  expect(await inContainer('h1', name, 'find /ran /root -type f 2>/dev/null || :')).toBe('');
});

test('a pattern sets the runtime, and the shell runtime never runs unconfined in silence', async () => {
  const world = await newWorld();
  mkdirSync(world.env.ENVHOP_HOME);
  writeFileSync(join(world.env.ENVHOP_HOME, 'config.toml'), '[runtimes]\r\n"ssh:h2" = "Shell"\r\n');
  await world.exec(async (agent) => {
    expect(await agent.switch('ssh:h2')).toContain('Runtime: shell');
    expect(await agent.shell(WHERE)).toContain('the shell runtime has no sandbox');
    await world.envhop(['allow', '--unconfined', 'ssh:h2']);
    expect(await agent.shell(WHERE)).toContain('at:h2');
  });
});

test('a runtime that fails offers the shell runtime, and never picks it unasked', async (context) => {
  needs(context, 'tmux');
  const [world, { id }] = [await newWorld({ top: FULL_ACCESS }), await newBareHost()];
  const payload = newCodexPayload(world, '#!/bin/sh\necho broken >&2\n');
  await new Provisioner(machinesOf(world), new Packages(PINNED_VERSION, payload)).provide(parseTarget(id), () => {});
  const flags = [...ALLOW_ALL, '--runtime', 'codex'];
  await world.codex([...flags, 'exec'], async (agent) => {
    expect(await agent.switch(id)).toMatch(/\[local\] Codex's runtime does not start in .*: broken.*--runtime shell/);
  });
  const tui = await openTui(world, flags);
  const turn = await tui.begin(async (agent) => {
    expect(await agent.switch(id)).toContain('Runtime: shell');
    expect(await agent.shell(WHERE)).toContain('at:h1');
  });
  await tui.answer('Use the shell runtime there instead?', /Allow/);
  await turn.done();
});
