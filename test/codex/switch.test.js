import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addFile, CODE_MODEL, cell, envhopCall, functionCall, PLAIN_MODEL } from '../../lab/agent.js';
import { dockerRun, lab } from '../../lab/lab.js';
import { BOX, has, IN_BOX, needs, newFolder, onHost, SHARED_CACHE, unique, WHERE } from '../support/hosts.js';
import { PIXEL } from '../support/pixel.js';
import { ALLOW_ALL, FULL_ACCESS, newWorld } from '../support/world.js';

describe.each([CODE_MODEL, PLAIN_MODEL])('with %s', (model) => {
  test('shell, patch and image tools follow each switch, and local returns', async () => {
    const inner = has('docker')
      ? { id: IN_BOX.h1, name: BOX.h1, hop: ['docker', { container: BOX.h1 }], shell: 'sh' }
      : { id: 'ssh:h1>ssh:h2', name: 'h2', hop: ['ssh', { host: 'h2' }], shell: '' };
    const world = await newWorld({ model, top: FULL_ACCESS });
    const file = unique('note');
    await world.codex([...ALLOW_ALL, '--allow', inner.id, 'exec'], async (agent) => {
      expect(await agent.switch('ssh', { host: 'h1' })).toMatch(
        /\[ssh:h1\] Switched\. Folder \/\S+, shell \w+, OS \w+ \w+, user \w+/,
      );
      expect(await agent.shell(WHERE)).toContain('at:h1');

      await agent.switch(inner.hop[0], { ...inner.hop[1], extend: 'current', cwd: '/tmp' });
      expect(await agent.status()).toContain(`[${inner.id}] Folder /tmp, shell ${inner.shell}`);
      await agent.patch(addFile(file, 'patched'));
      expect(await agent.shell(`${WHERE}; echo ${PIXEL} | base64 -d >${file}.png`)).toContain(`at:${inner.name}`);
      expect(await agent.image(`${file}.png`)).toContain('data:image/png;base64,');

      expect(await agent.switch('local')).toContain(`[local] Switched. Folder ${world.project}`);
      expect(await agent.shell(WHERE)).toContain('at:local');
    });
    const read = `cat /tmp/${file}; rm /tmp/${file} /tmp/${file}.png`;
    expect((await world.envhop(['exec', inner.id, '--', 'sh', '-c', read])).stdout).toBe('patched\n');
    expect(existsSync(join(world.project, file))).toBe(false);
  });

  test('no call in the step of a switch runs in the old target, even if the switch fails', async () => {
    const world = await newWorld({ model, top: FULL_ACCESS });
    await world.exec(async (agent) => {
      for (const target of ['ssh:no-such-host.invalid', 'ssh:h1']) {
        const [, ...others] = await agent.step(
          envhopCall('env_switch', { target }),
          agent.shellCall('touch ran'),
          agent.patchCall(addFile('patched', 'x')),
          agent.spawnCall('Anything.'),
        );
        for (const result of others) expect(result).toContain('same step as a switch');
      }
      expect(await agent.shell(WHERE)).toContain('at:h1');
    });
    expect((await world.shell('ls')).stdout).toBe('');
  });
});

test('reaches a container that is local, or behind two hosts', async (context) => {
  needs(context, 'docker', 'root');
  const world = await newWorld({ top: FULL_ACCESS });
  await world.exec(async (agent) => {
    await agent.switch('docker', { container: BOX.h1 });
    expect(await agent.shell(WHERE)).toContain(`at:${BOX.h1}`);
    expect(await agent.switch(`ssh:h1+ssh:h2+docker:${BOX.h2}`)).toContain(`[ssh:h1>ssh:h2>docker:${BOX.h2}] Switched`);
    expect(await agent.shell(WHERE)).toContain(`at:${BOX.h2}`);
  });
});

test('env_list shows ssh hosts and the containers here, and a new one can be entered', async (context) => {
  needs(context, 'docker');
  const world = await newWorld({ top: FULL_ACCESS });
  const name = unique('fresh');
  await world.exec(async (agent) => {
    await agent.switch('ssh:h2');
    await agent.shell(dockerRun(name, SHARED_CACHE));
    const list = await agent.list();
    expect(list).toMatch(/In use:\n {2}local\n {2}ssh:h2 \(you\)\nSSH hosts:\n(.*\n)* {2}ssh:h1\n/);
    expect(list).toContain(`ssh:h2>docker:${name} (busybox)`);
    await agent.switch('docker', { host: 'h2', container: name });
    expect(await agent.shell(WHERE)).toContain(`at:${name}`);
  });
  await onHost('h2', `docker rm --force ${name}`);
});

test("a return to a target restores its folder, so the sandbox's writable root stays that folder", async () => {
  const world = await newWorld({
    top: 'sandbox_mode = "workspace-write"\n[sandbox_workspace_write]\nexclude_slash_tmp = true',
  });
  const folder = await newFolder('h1');
  const isBack = async (agent) => {
    expect(await agent.switch('ssh:h1')).toContain(`Switched. Folder ${folder},`);
    await agent.shell(`touch inside ${folder}.outside`);
    expect(await onHost('h1', `ls -d ${folder}*; rm ${folder}/inside`)).toBe(folder);
  };
  const first = await world.exec(async (agent) => {
    await agent.switch('ssh:h1', { cwd: folder });
    expect(await agent.switch('ssh:h1')).toContain(`Switched. Folder ${folder},`);
    await agent.switch('local');
    await isBack(agent);
    await agent.switch('local');
  });
  await world.resume(first, isBack);
});

test('a failed switch says why and changes nothing', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const folder = await newFolder('h1');
  await world.exec(async (agent) => {
    await agent.switch('ssh:h1', { cwd: folder });
    for (const [target, more, cause] of [
      ['ssh:h2', { cwd: '/no/such' }, 'ssh:h2 has no folder /no/such'],
      ['ssh:h2-nokey', {}, 'it refused the key'],
      ['ssh', { host: '-oProxyCommand=x' }, 'would be read as an option'],
      ['ssh', {}, 'needs host'],
      ['ssh:h2', { contianer: 'x' }, 'Unrecognized key'],
      ['ssh:other@h2', {}, "envhop allow 'ssh:other@h2'"],
    ]) {
      const result = await agent.switch(target, more);
      expect(result).toMatch(/^\[ssh:h1\] /m);
      expect(result).toContain(cause);
    }
    expect(await agent.shell(`${WHERE}; pwd`)).toContain(`at:h1\n${folder}`);
  });
});

test.for([
  ['local', 'ssh:h2'],
  ['ssh:h1', 'ssh:h2'],
  ['ssh:h1', 'local'],
])('a code cell from %s can do nothing there after a switch to %s', async ([from, to]) => {
  const world = await newWorld({ top: FULL_ACCESS });
  const folder = from === 'local' ? world.project : await newFolder('h1');
  const there = (command) => (from === 'local' ? world.shell(command).then((r) => r.stdout) : onHost('h1', command));
  await there(`echo ${PIXEL} | base64 -d >${folder}/i.png`);
  const typed = `apply_patch <<'EOF'\n${addFile('typed', 'x')}\nEOF`;
  await world.exec(async (agent) => {
    await agent.switch(from, { cwd: folder });
    const started = await agent.call(
      cell(`await yield_control();
      const attempt = (call) => call.then(() => 'RAN', (error) => 'refused: ' + error);
      const look = () => attempt(tools.view_image({ path: 'i.png' }));
      while (/^RAN|same step/.test(await look())) await new Promise((resolve) => setTimeout(resolve, 200));
      const results = await Promise.all([
        attempt(tools.exec_command({ cmd: 'touch command' })),
        attempt(tools.exec_command({ cmd: ${JSON.stringify(typed)} })),
        attempt(tools.apply_patch(${JSON.stringify(addFile('patch', 'x'))})),
        look(),
      ]);
      results.forEach((result) => text(result));`),
    );
    await agent.switch(to);
    const cell_id = /cell ID (\S+)/.exec(started)[1];
    const results = await agent.call(functionCall('wait', { cell_id, yield_time_ms: 60_000 }));
    expect(results.match(/refused/g), results).toHaveLength(4);
    expect(results).not.toContain('same step');
  });
  expect((await there(`ls ${folder}`)).trim()).toBe('i.png');
});

test('a terminal in a target takes input, but not in the step of a switch', async () => {
  const world = await newWorld({ model: PLAIN_MODEL, top: FULL_ACCESS });
  const folder = await newFolder('h1');
  await world.exec(async (agent) => {
    await agent.switch('ssh:h1', { cwd: folder });
    const opened = await agent.shell('sh', { tty: true, yield_time_ms: 300 });
    const session_id = Number(/session ID (\d+)/.exec(opened)[1]);
    const input = (line) => functionCall('write_stdin', { session_id, chars: `${line}\n`, yield_time_ms: 500 });
    await agent.call(input('touch early'));
    await expect.poll(() => onHost('h1', `ls ${folder}`)).toBe('early');
    const [switched] = await agent.step(envhopCall('env_switch', { target: 'local' }), input('touch late'));
    expect(switched).toContain('Commands still running in ssh:h1');
  });
  expect(await onHost('h1', `ls ${folder}`)).toBe('early');
});

test.for(['codex', 'shell'])('%s moves a large file, and refuses one past the limit', async (runtime) => {
  const world = await newWorld({ top: FULL_ACCESS });
  const folder = await newFolder('h1');
  await onHost('h1', `cd ${folder}; (echo first; yes ${'x'.repeat(99)} | head -200000) >big; cat big big big >huge`);
  const update = (file) => `*** Begin Patch\n*** Update File: ${file}\n@@\n-first\n+changed\n*** End Patch`;
  await world.codex([...ALLOW_ALL, '--runtime', runtime, 'exec'], async (agent) => {
    await agent.switch('ssh:h1', { cwd: folder });
    await agent.patch(update('big'));
    expect(await agent.patch(update('huge'))).toMatch(/over.* 47 MB/);
    expect(await agent.shell('head -1 big; wc -l <big; head -1 huge')).toMatch(/changed\n\s*200001\nfirst/);
  });
  await onHost('h1', `rm -r ${folder}`);
});

test('the tools cost under 1,000 tokens, the three of a switch 500 and each other one 160, and the global prompt is untouched', async () => {
  const { encode } = await import('gpt-tokenizer/encoding/o200k_base');
  const world = await newWorld({ model: PLAIN_MODEL });
  let plain;
  const { prompt } = world.model.turn(async (agent) => {
    plain = agent.body;
  });
  await world.start(['codex', 'exec', '--skip-git-repo-check', prompt]).result;
  await world.exec(async ({ body }) => {
    const namespace = body.tools.find((tool) => tool.name === 'mcp__envhop');
    const { tools } = namespace;
    expect(tools.map((tool) => tool.name).sort()).toEqual([
      'copy',
      'env_exec',
      'env_forward',
      'env_jobs',
      'env_list',
      'env_status',
      'env_switch',
      'env_sync',
    ]);
    const tokensOf = (some) => encode(JSON.stringify(some)).length;
    const switching = tools.filter(({ name }) => ['env_list', 'env_status', 'env_switch'].includes(name));
    expect(tokensOf(namespace)).toBeLessThan(1000);
    expect(tokensOf(switching)).toBeLessThanOrEqual(500);
    for (const tool of tools) if (!switching.includes(tool)) expect(tokensOf(tool), tool.name).toBeLessThanOrEqual(160);
    expect(body.instructions).toBe(plain.instructions);
    expect(JSON.stringify(body.input).replaceAll(lab.dir, '').replaceAll(world.home, '')).not.toMatch(
      /env_switch|envhop:/,
    );
  });
});
