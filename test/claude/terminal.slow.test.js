// What the person sees and does while Claude Code's own tools act in a target.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newFolder, onHost, WHERE } from '../support/hosts.js';
import { SHADOW } from './support.js';
import { openClaude } from './terminal.js';

test("don't ask again holds in one target, and saved rules only where they were accepted", async (context) => {
  needs(context, 'tmux');
  const world = await newClaudeWorld({ settings: { permissions: { allow: ['Bash(touch:*)'] } } });
  const { sees, press, pressUntil, choose, turn } = await openClaude(world, '--allow ssh:h2');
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
    expect(await agent.envhop('env_jobs', { cmd: 'mkdir -p made by-job', wait_s: 60 })).toContain('exit 0');
    for (const name of ['one', 'two']) await agent.exec(`ln saved ${name}`);
    await Promise.all([agent.spawn(subagent.prompt), subagent.finished]);
  });
  await sees('Use your saved allow rules there too: No');
  await pressUntil('Down', '❯ Use your saved');
  await pressUntil('Space', 'there too: Yes');
  await pressUntil('Down', '❯ Accept');
  press('Enter');
  await choose("Yes, and don't ask again in ssh:h1 for: mkdir -p made");
  await choose("Yes, and don't ask again in ssh:h1 for: ln saved");
  await sees('Run this in ssh:h2?');
  await choose('No');
  await choose('Yes, and always use my saved allow rules in ssh:h2');
  await finished();
  expect(await onHost('h1', `ls ${one} | xargs`)).toBe('again by-job made one saved two');
  expect(await onHost('h2', `ls ${two} | xargs`)).toBe('a b');
  expect(existsSync(join(world.project, '.claude'))).toBe(false);
});

test('diffs, labels, !command, @file, Esc and /rewind', async (context) => {
  const cwd = await newFolder('h1');
  await onHost(
    'h1',
    `cd ${cwd} && echo before >a.txt && echo 'fresh text' >b.txt && mkdir both only && touch both/far only/away`,
  );
  needs(context, 'tmux');
  const world = await newClaudeWorld();
  const { sees, press, say, choose, turn, pressUntil, tmux } = await openClaude(
    world,
    '--allow ssh:h1 --allowedTools Bash',
  );
  writeFileSync(join(world.project, 'b.txt'), 'stale text');
  mkdirSync(join(world.project, 'both/near'), { recursive: true });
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
    expect(told.match(/holds:\\n\w+/g).sort()).toEqual(['holds:\\naway', 'holds:\\nfar']);
  }, 'See @b.txt and @both and @only now.');
  await attached();
  tmux('send-keys', '-l', '@only/a');
  await sees(/@only\/away +in ssh:h1/);
  await pressUntil('C-u', /^(?!.*@only\/a)/s);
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

test('a resume keeps the labels and asks again for the grant and the setup, and the exit says how to resume', async (context) => {
  needs(context, 'tmux');
  const world = await newClaudeWorld();
  const cwd = await newFolder('h1');
  const flags = ['--allow=ssh:h1', '--permission-mode=acceptEdits', '--allowedTools=Bash'];
  const { thread } = await world.claude(flags, async (agent) => {
    await agent.switch('ssh:h1', { cwd, setup: 'export MINE=kept' });
    await agent.write(`${cwd}/a`, 'text');
  });
  const { sees, screen, say, choose, turn } = await openClaude(world, `--resume ${thread}`);
  await sees(/Write\(\S+\)\n +in ssh:h1/);
  await sees(`ssh:h1 ${cwd}`);
  const declined = await turn(async (agent) => expect(await agent.read(`${cwd}/a`)).toContain('The person said no'));
  await choose('No');
  await declined();
  await say('!echo mine:$MINE');
  await choose('Yes, for this session');
  await sees('Run this setup in ssh:h1 again');
  await choose('Yes');
  await sees(/After a yes, run it again.*No script matches/s);
  await say('!echo again:$MINE');
  await sees('again:kept');
  expect(screen()).not.toContain('hook skipped');
  await say('/background');
  await sees('Unknown command');
  await say('/exit');
  await sees(`envhop claude --resume ${thread}\nexited with 0`);
});
