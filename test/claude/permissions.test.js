import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { parseArguments } from '../../src/agents/claude/arguments.ts';
import { Rules } from '../../src/agents/claude/rules.ts';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newFolder, onHost, unique, WHERE } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';

test.for([
  ['manual', ''],
  ['dontAsk', ''],
  ['plan', ''],
  ['acceptEdits', 'edited'],
  ['bypassPermissions', 'edited ran'],
])('with nobody to ask, %s reads, and leaves: %s', async ([mode, files]) => {
  // What "don't ask again" would have saved in some other target.
  const settings = { permissions: { allow: ['Bash', 'mcp__envhop__exec_command', 'mcp__envhop__write_file'] } };
  const world = await newClaudeWorld({ settings });
  const cwd = await newFolder('h1');
  const script = async (agent) => {
    await agent.exec('touch ran');
    await agent.envhop('write_file', { path: 'edited', content: '' });
    expect(await agent.envhop('read_file', { path: '/etc/passwd' })).toContain('root');
  };
  // Claude Code lets root bypass permissions only with this.
  const env = { IS_SANDBOX: '1' };
  await world.claude(['--target', 'ssh:h1', '--target-cwd', cwd, '--permission-mode', mode], script, { env });
  expect(await onHost('h1', `ls ${cwd} | xargs`)).toBe(files);
});

test.for([
  ['git status', 'allow'],
  ['git add "a b" && git commit -m \'$(x)\' 2>&1 | head -5', 'allow'],
  ['npm test', 'allow'],
  ['npm test --more', undefined],
  ['gitk', undefined],
  ['./git status', undefined],
  ['git status; touch a', undefined],
  ['git log $(touch a)', undefined],
  ['git log "`touch a`"', undefined],
  ['git log >a', undefined],
  ['PAGER=x git log', undefined],
  ['git push origin', 'ask'],
  ['git status && sudo /bin/rm -r a', 'deny'],
  ['echo "rm a"', undefined],
  ['git "', 'deny'],
])('rules for Bash hold in a target: %s is %s', ([command, verdict]) => {
  const args = parseArguments(['--allowedTools', 'Bash(git:*),Bash(npm test)', 'Bash(head *)', '-p', 'Bash']);
  const saved = { permissions: { allow: ['Bash(touch:*)'], ask: ['Bash(git push:*)'], deny: ['Bash(rm:*)'] } };
  expect(new Rules(args, {}, [saved]).judge('mcp__envhop__exec_command', command)).toBe(verdict);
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
