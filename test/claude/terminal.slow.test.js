// What the person sees and does while Claude Code's own tools act in a target.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newFolder, onHost, unique, WHERE } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { SHADOW } from './support.js';

async function openClaude(context, settings, flags) {
  needs(context, 'tmux');
  const world = await newClaudeWorld({ settings });
  const terminal = inTerminal(world, `envhop claude --permission-mode manual ${flags}`);
  await terminal.sees('❯');
  const say = async (words) => {
    terminal.tmux('set-buffer', '--', words, ';', 'paste-buffer', '-p');
    await terminal.sees(words.replace(/^!/, ''));
    terminal.press('Enter');
  };
  /** Claude Code ignores keys for a moment after it opens a prompt. */
  const pressUntil = (key, pattern) =>
    expect.poll(async () => terminal.press(key) ?? (await sleep(700)) ?? terminal.screen()).toMatch(pattern);
  const choose = async (option) => {
    await terminal.sees(option);
    await sleep(1000);
    if (!new RegExp(`❯ \\d. ${option}`).test(terminal.screen()))
      await pressUntil('Down', new RegExp(`❯ \\d. ${option}`));
    terminal.press('Enter');
  };
  const turn = async (script, words) => {
    const answer = unique('finished');
    await say(world.model.turn(async (agent) => (await script(agent), answer), words).prompt);
    return async () => {
      await expect.poll(() => world.rethrow() ?? terminal.screen()).toContain(answer);
    };
  };
  return { world, ...terminal, say, pressUntil, choose, turn };
}

test("don't ask again holds in one target, and saved rules only where they were accepted", async (context) => {
  const { world, sees, press, pressUntil, choose, turn } = await openClaude(
    context,
    { permissions: { allow: ['Bash(touch:*)'] } },
    '--allow ssh:h2',
  );
  const [one, two] = [await newFolder('h1'), await newFolder('h2')];
  const subagent = world.model.turn(async (agent) => {
    await agent.switch('ssh:h2', { cwd: two });
    expect(await agent.bash('mkdir -p made')).toContain('the person declined');
    await agent.bash('touch a');
    await agent.bash('touch b');
  });
  const finished = await turn(async (agent) => {
    await agent.switch('ssh:h1', { cwd: one });
    await agent.bash('touch saved');
    await agent.bash('mkdir -p made');
    await agent.bash('mkdir -p made again 2>&1 | tail -1');
    await Promise.all([agent.spawn(subagent.prompt), subagent.finished]);
  });
  await sees('Use your saved allow rules there too: No');
  await pressUntil('Down', '❯ Use your saved');
  await pressUntil('Space', 'there too: Yes');
  await pressUntil('Down', '❯ Accept');
  press('Enter');
  await choose("Yes, and don't ask again in ssh:h1 for: mkdir -p made");
  await sees('Run this in ssh:h2?');
  await choose('No');
  await choose('Yes, and always use my saved allow rules in ssh:h2');
  await finished();
  expect(await onHost('h1', `ls ${one} | xargs`)).toBe('again made saved');
  expect(await onHost('h2', `ls ${two} | xargs`)).toBe('a b');
  expect(existsSync(join(world.project, '.claude'))).toBe(false);
});

test('diffs, labels, !command, @file, Esc and /rewind', async (context) => {
  const cwd = await newFolder('h1');
  await onHost('h1', `cd ${cwd} && echo before >a.txt && echo 'fresh text' >b.txt`);
  const claude = await openClaude(context, {}, '--allow ssh:h1 --allowedTools Bash');
  const { world, sees, press, say, choose, turn, pressUntil } = claude;
  writeFileSync(join(world.project, 'b.txt'), 'stale text');
  const edited = await turn(async (agent) => {
    await agent.switch('ssh:h1', { cwd });
    await agent.read(`${cwd}/a.txt`);
    await agent.edit(`${cwd}/a.txt`, 'before', 'after');
  }, 'First.');
  await sees(`In ssh:h1: ${cwd}/a.txt`);
  await choose('Yes');
  await edited();
  await sees(/Update\(\S+\/a\.txt\)\n +in ssh:h1\n.*\n +1 -before\n +1 \+after/);

  const attached = await turn(async ({ told }) => {
    expect([told.includes('fresh text'), told.includes('stale text'), SHADOW.test(told)]).toEqual([true, false, false]);
  }, 'See @b.txt now.');
  await attached();
  await say(`!${WHERE}`);
  await sees(/\[ssh:h1\]\n +at:h1/);

  await turn((agent) => agent.bash('echo $$ >pid; seq 4; while :; do sleep 1; done'));
  await sees('4 lines');
  press('Escape');
  await expect.poll(() => onHost('h1', `kill -0 $(cat ${cwd}/pid) 2>/dev/null; echo $?`)).toBe('1');

  await say('/rewind');
  await sees('Restore the code');
  await pressUntil('Up', /Restore the code.*❯ First\./s);
  press('Enter');
  await choose('Restore code and conversation');
  await sees('The rewind restored no file in a target, and the conversation stays in ssh:h1');
  await sees(`The rewind did not restore ssh:h1:${cwd}/a.txt`);
  press('C-u');
  const afterwards = await turn(async (agent) => {
    expect(agent.told).toMatch(/your target is ssh:h1/);
    expect(await agent.read(`${cwd}/a.txt`)).toContain('after');
  });
  await afterwards();
  expect(readFileSync(join(world.project, 'b.txt'), 'utf8')).toBe('stale text');
});
