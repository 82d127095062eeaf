import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envhopUse, toolUse } from '../../lab/claude-agent.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder, WHERE } from '../support/hosts.js';
import { ALLOW_ALL } from '../support/world.js';

const FREE = [...ALLOW_ALL, '--permission-mode=manual', '--allowedTools=mcp__envhop,Bash,Write'];

test("envhop's tools follow a switch, and built-in ones that cannot are refused", async () => {
  const world = await newClaudeWorld();
  const cwd = await newFolder('h1');
  await world.claude(FREE, async (agent) => {
    expect(agent.body.tools.map(({ name }) => name).filter((name) => name.includes('envhop'))).toHaveLength(15);
    expect(await agent.switch('ssh:h1', { cwd })).toMatch(/^\[ssh:h1\] Switched\..*they act there/);
    await agent.envhop('write_file', { path: 'a', content: 'there\n' });
    const large = '${agent_id} "'.repeat(100_000);
    expect(await agent.envhop('write_file', { path: 'b', content: large })).toMatch(/^\[ssh:h1\] Wrote 1300000/);
    expect(await agent.exec(`${WHERE}; cat a`)).toMatch(/^\[ssh:h1\] exit 0\nat:h1\nthere/);
    expect(await agent.call('EnterWorktree', {})).toContain('acts on the local machine, and you are in ssh:h1');
    expect(await agent.envhop('hook', {})).toMatch(/no such tool/i);
    await agent.switch('local');
    expect(await agent.bash(WHERE)).toContain('at:local');
    expect(await agent.exec(WHERE)).toContain('envhop allow');
  });
  expect((await world.envhop(['log'])).stdout).toMatch(/ssh:h1.*command.*cat a(.*\n)+.*local.*command/);
  await expect.poll(world.processes).toEqual([]);
});

test('a call behind a switch runs in the new target, or nowhere', async () => {
  const world = await newClaudeWorld();
  await world.claude(FREE, async (agent) => {
    const failed = await agent.step(
      envhopUse('env_switch', { target: 'podman:app' }),
      toolUse('Bash', { command: WHERE }),
    );
    expect(failed).toEqual([expect.stringContaining('envhop allow'), expect.stringContaining('did not take effect')]);
    expect(await agent.bash(WHERE)).toContain('at:local');
    const [, ran] = await agent.step(
      envhopUse('env_switch', { target: 'ssh:h2' }),
      envhopUse('exec_command', { cmd: WHERE }),
    );
    expect(ran).toContain('at:h2');
  });
});

test("each subagent has its own target, and starts in its parent's", async () => {
  const world = await newClaudeWorld();
  const seen = {};
  const nested = world.model.turn(async (agent) => {
    expect(await agent.bash(WHERE)).toBe('at:h2');
    expect(await agent.envhop('env_list', {})).toContain('local (the main thread)');
    seen.nested = await agent.exec(WHERE);
  });
  const subagents = ['ssh:h1', 'ssh:h2'].map((target, index) =>
    world.model.turn(async (agent) => {
      await agent.switch(target);
      if (index === 1) await Promise.all([agent.spawn(nested.prompt), nested.finished]);
      seen[index] = await agent.exec(WHERE);
    }),
  );
  await world.claude(FREE, async (agent) => {
    for (const { prompt } of subagents) await agent.spawn(prompt);
    await Promise.all(subagents.map(({ finished }) => finished));
    seen.main = await agent.bash(WHERE);
  });
  const at = (place) => expect.stringContaining(`at:${place}`);
  expect(seen).toEqual({ main: at('local'), 0: at('h1'), 1: at('h2'), nested: at('h2') });
});

test('a resume and a fork keep the target and say so, and --target overrides it', async () => {
  const world = await newClaudeWorld();
  const cwd = await newFolder('h1');
  const { thread } = await world.claude(FREE, (agent) => agent.switch('ssh:h1', { cwd }));
  const isIn = (host, folder) => async (agent) => {
    expect(await agent.exec(`${WHERE}; pwd`)).toContain(`at:${host}\n${folder}`);
    expect(agent.told).toContain(`your target is ssh:${host}, in the folder ${folder}`);
  };
  for (const flags of [
    ['--resume', thread],
    ['--continue', '--fork-session'],
    ['-r', thread, '--fork-session'],
  ])
    await world.claude([...FREE, ...flags], isIn('h1', cwd));
  await world.claude([...FREE, '--target', 'ssh:h2', '--target-cwd', '/tmp', '--resume', thread], isIn('h2', '/tmp'));
  await world.claude(FREE, async (agent) => expect(await agent.bash(WHERE)).toContain('at:local'));
});

test('a raw ssh gets one hint, and the agent cannot grant', async () => {
  const world = await newClaudeWorld();
  await world.claude(FREE, async (agent) => {
    for (const _ of [1, 2]) await agent.bash('false && ssh h1 true');
    expect(agent.told.match(/for more work there, call env_switch/g)).toHaveLength(1);
    expect(await agent.bash(`${world.env.PATH.split(':')[0]}/envhop allow local`)).toContain('Only the person');
  });
});

test("the person's settings, hooks and servers keep working, and no file of theirs changes", async () => {
  const note = (name) => ({ SessionStart: [{ hooks: [{ type: 'command', command: `echo >>${name}` }] }] });
  const world = await newClaudeWorld({ settings: { hooks: note('saved'), disableAllHooks: true } });
  const read = () => readFileSync(join(world.home, '.claude/settings.json'), 'utf8');
  const before = read();
  writeFileSync(join(world.project, 'more.json'), `\ufeff${JSON.stringify({ hooks: note('given') }, null, 1)}\r\n`);
  const servers = JSON.stringify({ mcpServers: { own: { command: 'envhop', args: ['mcp'], alwaysLoad: true } } });
  const { stderr } = await world.claude(
    [...FREE, '--settings', 'more.json', `--mcp-config=${servers}`],
    async (agent) => {
      expect(await agent.switch('ssh:h1')).toContain('Switched');
      expect(agent.body.tools.map(({ name }) => name)).toContain('mcp__own__env_status');
    },
  );
  expect(stderr).toContain('disableAllHooks is off for this run');
  expect([read(), ...['saved', 'given'].map((name) => readFileSync(join(world.project, name), 'utf8'))]).toEqual([
    before,
    '\n',
    '\n',
  ]);
});

test('it does not start half-working, and other commands pass through', async () => {
  const world = await newClaudeWorld();
  const refusal = async (...args) => (await world.envhop(['claude', ...args, '-p', 'Hello'])).stderr;
  expect(await refusal('--bare')).toContain('--bare turns off hooks');
  expect(await refusal('--settings', '{"env":{"CLAUDE_CODE_SIMPLE":"1"}}')).toContain('SIMPLE turns off hooks');
  expect(await refusal('--settings', '{"model":5}')).toContain('does not accept what --settings holds');
  expect(await refusal('--settings', '{"hooks":')).toContain('it is not JSON');
  expect(await refusal('--target', 'ssh:h1', '--target-cwd', '/nowhere')).toContain('/nowhere');
  expect((await world.envhop(['claude', '--version'])).stdout).toContain('Claude Code');
});
