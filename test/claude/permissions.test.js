import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newFolder, onHost, unique, WHERE } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { startIn } from './support.js';

const DENIED = 'a permission rule denies this';

test.for([
  ['manual', ''],
  ['dontAsk', ''],
  ['plan', ''],
  ['acceptEdits', 'Write edited'],
  ['bypassPermissions', 'Write bash edited job ran outside'],
])('with nobody to ask, %s reads, and leaves: %s', async ([mode, files]) => {
  // What "don't ask again" would have saved in some other target.
  const settings = {
    permissions: { allow: ['Bash', 'Write', 'mcp__envhop__exec_command', 'mcp__envhop__write_file'] },
  };
  const world = await newClaudeWorld({ settings });
  const cwd = await newFolder('h1');
  await onHost('h1', `echo seen >${cwd}/.seen`);
  const script = async (agent) => {
    await agent.exec('touch ran');
    await agent.envhop('env_jobs', { cmd: 'touch job', wait_s: 60 });
    // In plan mode Claude Code itself refuses a tool that could change something.
    expect(await agent.envhop('env_jobs', {})).toContain(mode === 'plan' ? 'in plan mode' : 'no job running');
    await agent.bash('tee bash </dev/null');
    await agent.write(`${cwd}/Write`, '');
    await agent.write(`${cwd}-outside`, '');
    expect(await agent.bash(`ls -d ${cwd} && whoami`)).toMatch(new RegExp(`^${cwd}\n\\w+$`));
    expect(await agent.bash('cat .seen')).toBe('seen');
    expect(await agent.read(`${cwd}/.seen`)).toContain('seen');
    await agent.envhop('write_file', { path: 'edited', content: '' });
    expect(await agent.envhop('read_file', { path: '/etc/passwd' })).toContain('root');
  };
  // Claude Code lets root bypass permissions only with this.
  const env = { IS_SANDBOX: '1' };
  await world.claude(['--target', 'ssh:h1', '--target-cwd', cwd, '--permission-mode', mode], script, { env });
  expect(await onHost('h1', `{ LC_ALL=C ls ${cwd}; ! [ -e ${cwd}-outside ] || echo outside; } | xargs`)).toBe(files);
});

test('a rule against a built-in tool holds in a target, from a flag, the git root, or a file saved meanwhile', async () => {
  const world = await newClaudeWorld();
  const [cwd, subfolder] = [await newFolder('h1'), join(world.project, 'sub')];
  const deny = (folder, file, ...rules) => {
    mkdirSync(join(folder, '.claude'), { recursive: true });
    writeFileSync(join(folder, '.claude', file), JSON.stringify({ statusLine: 'wrong', permissions: { deny: rules } }));
  };
  await world.shell('git init -q . && mkdir sub');
  deny(world.project, 'settings.local.json', 'Bash(touch *)');
  const flags = ['--allowedTools=mcp__envhop', '--disallowedTools', 'Edit', 'Write', '--permission-mode=manual'];
  const script = async (agent) => {
    expect(await agent.exec('echo a >allowed')).toContain('exit 0');
    expect(await agent.exec('touch root-rule')).toContain(DENIED);
    expect(await agent.envhop('write_file', { path: 'written', content: '' })).toContain(DENIED);
    expect(await agent.envhop('edit_file', { path: 'allowed', old_string: 'a', new_string: 'b' })).toContain(DENIED);
    deny(subfolder, 'settings.json', 'Bash');
    expect(await agent.exec('echo >bare-rule')).toContain(DENIED);
    expect(await agent.envhop('read_file', { path: 'allowed' })).toMatch(/^\[ssh:h1\](?!.*Nothing ran)/);
  };
  await world.claude(['--target', 'ssh:h1', '--target-cwd', cwd, ...flags], script, { cwd: subfolder });
  expect(await onHost('h1', `cd ${cwd} && ls && cat allowed`)).toBe('allowed\na');
});

test("rules for paths, and a subagent's own lists, hold for both kinds of tools", async () => {
  const permissions = {
    deny: ['Read(**/.env)', 'Edit(./locked/**)', 'Read(~/work-*/own)'],
    ask: ['Bash(echo asked)', 'Read(*.key)'],
  };
  const world = await newClaudeWorld({ settings: { permissions } });
  const cwd = await newFolder('h1');
  await onHost(
    'h1',
    `cd ${cwd} && mkdir locked && echo hush | tee .env a.key && echo 'hush now' >open && ln -s .env link && echo >own`,
  );
  const reader = world.model.turn(async (agent) => {
    expect(await agent.exec('touch ran')).toContain(DENIED);
    expect(await agent.envhop('write_file', { path: 'ran', content: '' })).toContain(DENIED);
    expect(await agent.envhop('read_file', { path: 'open' })).toContain('hush now');
  });
  const agents = JSON.stringify({
    reader: { description: 'Reads', prompt: 'Read.', disallowedTools: ['Bash', 'Write'] },
  });
  const flags = ['--allowedTools=mcp__envhop,Bash,Edit,Grep', '--permission-mode=acceptEdits', `--agents=${agents}`];
  await world.claude([...startIn('h1', cwd), ...flags], async (agent) => {
    const patch = '*** Begin Patch\n*** Add File: locked/a\n+a\n*** End Patch';
    for (const [tool, input] of [
      ['Read', { file_path: `${cwd}/.env` }],
      ['Read', { file_path: `${cwd}/link` }],
      ['Write', { file_path: `${cwd}/locked/a`, content: '' }],
      ['mcp__envhop__read_file', { path: 'link' }],
      ['mcp__envhop__write_file', { path: '.env', content: '' }],
      ['mcp__envhop__apply_patch', { patch }],
      ['mcp__envhop__copy', { from: '.env', to: 'copied' }],
    ])
      expect(await agent.call(tool, input), tool).toContain(DENIED);
    for (const command of [`cat ${cwd}/.env`, 'cat own']) {
      expect(await agent.bash(command)).toContain(DENIED);
      expect(await agent.exec(command)).toContain(DENIED);
    }
    expect(await agent.envhop('env_jobs', { cmd: 'echo >a', workdir: 'locked' })).toContain(DENIED);
    expect(await agent.exec('cat own', { environment_id: ['ssh:h2', 'ssh:h1'] })).toContain(
      `[ssh:h1] Nothing ran: ${DENIED}`,
    );
    // The rules can judge a first command only once its folder is known.
    expect(await agent.switch('ssh:h1', { cmd: 'cat own' })).toMatch(/Switched.*The command has not run/s);
    await agent.bash('cd locked');
    expect(await agent.bash('echo >a')).toContain(DENIED);
    await agent.bash('cd ..');
    expect(await agent.bash('echo asked')).toContain('Bash(echo asked) asks');
    expect(await agent.read(`${cwd}/a.key`)).toContain('Read(*.key) asks');
    expect(await agent.call('Grep', { pattern: 'hush', glob: '!a.key' })).toBe('Found 1 file\nopen');
    expect(await agent.envhop('search', { pattern: 'hush', glob: '!a.key' })).toBe(
      '[ssh:h1] 1 matching line\nopen:1:hush now',
    );
    await Promise.all([agent.spawn(reader.prompt, 'reader'), reader.finished]);
  });
  expect(await onHost('h1', `cd ${cwd} && ls . locked | xargs`)).toBe('.: a.key link locked open own locked:');
});

test('in the terminal: the grant, a prompt that names the target, and the status line', async (context) => {
  needs(context, 'tmux');
  const world = await newClaudeWorld({ settings: { statusLine: { type: 'command', command: 'echo mine' } } });
  const terminal = inTerminal(world, 'envhop claude --permission-mode manual');
  const say = async (words) => {
    terminal.tmux('send-keys', '-l', words);
    await terminal.sees(words);
    terminal.press('Enter');
  };
  // Claude Code ignores keys for a moment after it opens a prompt.
  const pressUntil = (key, pattern) =>
    expect.poll(async () => terminal.press(key) ?? (await sleep(700)) ?? terminal.screen()).toMatch(pattern);
  await terminal.sees('mine  local');
  const answer = unique('finished');
  const turn = world.model.turn(async (agent) => {
    expect(await agent.switch('ssh:h1')).toContain('Switched');
    expect(await agent.exec(WHERE)).toContain('at:h1');
    return answer;
  });
  await say(turn.prompt);
  await terminal.sees('change files in ssh:h1?');
  await pressUntil('Down', '❯ Accept');
  await pressUntil('Enter', /^(?!.*❯ Accept)/s);
  await terminal.sees('envhop: Run in ssh:h1');
  await pressUntil('Enter', answer);
  await terminal.sees('mine  ssh:h1 /');
  expect((await world.envhop(['switch', 'ssh:h2'])).code).toBe(0);
  await terminal.sees('mine  ssh:h2 /');
  expect((await world.envhop(['status'])).stdout).toMatch(/envhop claude.*\n.*main {2}ssh:h2/);
  await say('/clear');
  await terminal.sees('mine  local');
  await say('/exit');
  await terminal.sees('exited with 0');
  world.rethrow();
});
