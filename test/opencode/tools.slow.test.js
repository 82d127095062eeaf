import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolUse } from '../../lab/claude-agent.js';
import { PATCHING_MODEL } from '../../lab/opencode.js';
import { newFolder, onHost, WHERE } from '../support/hosts.js';
import { newOpenCodeWorld } from '../support/opencode-world.js';
import { PIXEL } from '../support/pixel.js';
import { writeSettings } from '../support/settings.js';
import { ALLOW_ALL } from '../support/world.js';

// OpenCode takes seconds to start, so the first run also leaves the conversation that the second forks.
test("OpenCode's tools act where the thread is, and its rules judge them there", async () => {
  const world = await newOpenCodeWorld();
  const repository = await newFolder('h1');
  await onHost('h1', `cd ${repository}; git init -q; mkdir sub; echo hidden >sub/key.pem; echo old >sub/a.txt`);
  await useEachTool(world, { cwd: `${repository}/sub`, setup: 'touch earlier' });
  await onHost('h1', `rm ${repository}/sub/earlier`);
  await tryEachRuleInFork(world);
  expect(await onHost('h1', `cd ${repository}/sub; ls; cat a.txt`)).toBe('a.txt\nkey.pem\nnew');
});

async function useEachTool(world, lastSwitch) {
  writeSettings(world, '[targets."ssh:h1"]\npass_env = ["API_TOKEN"]\nsetup = "export FROM_CONFIG=person"');
  writeFileSync(join(world.project, 'here.txt'), 'local text\n');
  const cwd = await newFolder('h1');
  await onHost('h1', `cd ${cwd}; mkdir src; echo ${PIXEL} | base64 -d >dot.png`);
  const script = async (agent) => {
    const schemaOf = (name) => agent.body.tools.find((tool) => tool.name === name).input_schema;
    expect(schemaOf('edit').required).toEqual(['filePath', 'oldString', 'newString']);
    expect(schemaOf('env_switch').required).toEqual(['target']);
    expect(await agent.read('here.txt')).toMatch(/^\[local\] .*1: local text/s);

    const behind = (target, more) =>
      agent.step(toolUse('env_switch', { target, ...more }), toolUse('bash', { command: WHERE }));
    expect((await behind('ssh:h1', { cwd: '/no/such/folder' }))[1]).toContain('[local] Nothing ran');
    expect((await behind('ssh:h1', { cwd, setup: 'export FROM_SETUP=model' }))[1]).toContain('[ssh:h1] exit 0\nat:h1');
    expect(JSON.stringify(agent.body.system)).toContain(
      `your target is ssh:h1. Your tools act there, in the folder ${cwd}`,
    );
    expect(await agent.bash('echo $FROM_CONFIG $FROM_SETUP $API_TOKEN ${#API_TOKEN}')).toMatch(/person model \*+ 14/);
    expect(await agent.bash('pwd; exit 3', { workdir: 'src' })).toContain(`exit 3\n${cwd}/src`);

    await agent.write('src/a.py', 'one\ntwo\n');
    expect(await agent.edit('src/a.py', 'two', 'three')).toContain('[ssh:h1] Edited');
    expect(await agent.edit('src/a.py', 'absent', 'x')).toMatch(/^\[ssh:h1\] .*not/);
    expect(await agent.call('edit', { filePath: 'src/a.py' })).toContain('oldString');
    expect(await agent.read('src/a.py', { offset: 2 })).toMatch(/^(?!.*one).*2: three/s);
    expect(await agent.read(cwd)).toContain('dot.png\nsrc/');
    expect(await agent.read('dot.png')).toContain('[image]');
    expect(await agent.read('here.txt')).toMatch(/^\[ssh:h1\] (?!.*local text)/s);
    expect(await agent.call('glob', { pattern: '**/*.py' })).toContain(`1 file\n${cwd}/src/a.py`);
    expect(await agent.call('grep', { pattern: 'thr.e', path: 'src', include: '*.py' })).toContain('src/a.py:2:three');
    expect(await agent.call('copy', { from: 'src/a.py', to: 'local:home.py' })).toContain('Copied 1 file');

    const exploring = world.model.turn(async (explorer) => {
      expect(explorer.body.tools.map(({ name }) => name)).not.toContain('env_switch');
      expect(await explorer.read('src/a.py')).toMatch(/^\[ssh:h1\] .*three/s);
      return 'Explored.';
    });
    expect(await agent.spawn(exploring.prompt, 'explore')).toContain('Explored.');

    expect(await agent.bash('sleep 600', { timeout: 100 })).toContain('ended at its time-out of 100 ms');
    await expect.poll(() => agent.call('env_status', {})).not.toContain('sleep 600');

    // OpenCode keeps a long result in a file of its own, and tells the model to read that.
    const [, saved] = /saved to: (\S+)/.exec(await agent.bash('seq 3000'));
    expect(await agent.read(saved, { offset: 3001, limit: 1 })).toMatch(/^\[local\] .*3001: 3000/s);

    const inputs = agent.body.messages.flatMap(({ content }) => content).flatMap(({ input }) => input ?? []);
    expect(JSON.stringify(inputs)).not.toMatch(/\[ssh:h1\]|unlabelled/);

    // The setup holds the switch up, and OpenCode starts both calls at once.
    const { prompt } = world.model.turn((subagent) => subagent.bash(WHERE));
    const [, reported] = await agent.step(
      toolUse('env_switch', { target: 'ssh:h2', setup: 'sleep 1' }),
      toolUse('task', { description: 'A scripted task', prompt, subagent_type: 'general' }),
    );
    expect(reported).toContain('at:h2');
    await agent.switch('ssh:h1', lastSwitch);
  };
  const { stderr } = await world.opencode(ALLOW_ALL, script, { env: { API_TOKEN: 'a-secret-value' } });
  expect(stderr).toContain('[ssh:h1] seq 3000');
  expect(readdirSync(world.project)).toEqual(['here.txt', 'home.py']);
  expect(readFileSync(join(world.project, 'home.py'), 'utf8')).toBe('one\nthree\n');
}

async function tryEachRuleInFork(world) {
  const permission = {
    bash: { 'touch *': 'deny' },
    read: { '*.pem': 'deny' },
    edit: { 'sub/locked/*': 'deny' },
    external_directory: 'deny',
    env_forward: 'deny',
  };
  world.configure({ permission });
  const RULE = /^\[ssh:h1\] .*a rule which prevents/s;
  await world.opencode([...ALLOW_ALL, '--continue', '--fork', `--model=${PATCHING_MODEL}`], async (agent) => {
    const patch = (...lines) =>
      agent.call('apply_patch', { patchText: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });
    expect(await agent.bash(WHERE)).toMatch(/The setup `touch earlier` failed.*a rule which prevents/s);
    expect(await agent.bash(WHERE)).toContain('at:h1');
    for (const command of ['touch a', 'true && touch a', 'echo $(touch a)', 'cat /etc/hostname', 'cat ../../x'])
      expect(await agent.bash(command)).toMatch(RULE);
    expect(await agent.switch('ssh:h1', { setup: 'true; touch a' })).toMatch(RULE);
    expect(await agent.call('env_jobs', { cmd: 'true; touch a' })).toMatch(RULE);
    expect(await agent.call('env_jobs', { cmd: WHERE, until: 'at:', environment_id: 'local' })).toContain('at:local');
    expect(await agent.switch('ssh:h1', { cmd: 'true; touch a' })).toMatch(/Switched.*\n\[ssh:h1\] .*a rule which/s);
    expect(await agent.switch('ssh:h1', { cmd: 'cat a.txt' })).toMatch(/Switched.*\n\[ssh:h1\] exit 0\nold/s);
    const inBoth = (cmd) => agent.call('env_jobs', { environment_id: ['ssh:h1', 'local'], cmd, wait_s: 280 });
    expect(await inBoth(WHERE)).toMatch(/^\[ssh:h1\] exit 0.*\nat:h1\n\[local\] exit 0.*\nat:local/);
    expect(await inBoth('true; touch a')).toMatch(/^\[ssh:h1\] .*a rule which.*\n\[local\] .*a rule which/s);
    expect(await agent.read('key.pem')).toMatch(RULE);
    expect(await agent.read('/etc/hostname')).toMatch(RULE);
    expect(await agent.call('grep', { pattern: 'root', path: '/etc' })).toMatch(RULE);
    expect(await agent.call('copy', { from: 'key.pem', to: 'a' })).toMatch(RULE);
    expect(await agent.call('copy', { from: 'a.txt', to: 'locked/a' })).toMatch(RULE);
    expect(await patch('*** Add File: a', '+1', '*** Add File: ../sub/locked/a', '+1')).toMatch(RULE);
    expect(await patch('*** Update File: a.txt', '*** Move to: locked/a', '@@', '-old', '+new')).toMatch(RULE);
    expect(await patch('*** Update File: a.txt', '@@', '-old', '+new')).toContain('[ssh:h1] Applied');
    expect(agent.body.tools.map(({ name }) => name)).not.toContain('env_forward');
  });
}

test('without its plugin OpenCode has no tools, and envhop refuses the flags that leave it out', async () => {
  const world = await newOpenCodeWorld({ settings: { permission: 'allow' } });
  for (const [args, env] of [[['--pure']], [['run', '--attach=x']], [['attach', 'x']], [[], { OPENCODE_PURE: '1' }]]) {
    const { code, stderr } = await world.envhop(['opencode', ...args], { env });
    expect([code, stderr]).toEqual([1, expect.stringContaining("leaves out envhop's plugin")]);
  }
  // As a person's own wrapper might.
  const wrapper = `#!/bin/sh\nPATH='${world.env.PATH}' exec opencode "$@" --pure\n`;
  writeFileSync(join(world.home, 'opencode'), wrapper, { mode: 0o755 });
  const { prompt } = world.model.turn((agent) => agent.bash('touch ran'));
  const env = { PATH: `${world.home}:${world.env.PATH}` };
  const { stdout, stderr } = await world.envhop(['opencode', '--target=ssh:h1', 'run', prompt], { env });
  // The scripted model says this to a request that offers no tool.
  expect(stdout).toContain('No script matches.');
  expect(stderr).toContain("OpenCode did not load envhop's plugin");
  expect(existsSync(join(world.project, 'ran'))).toBe(false);
});
