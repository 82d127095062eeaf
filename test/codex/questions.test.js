import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { BOX, IN_BOX, needs, newContainer, newFolder, onHost, SHARED_CACHE } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { newWorld } from '../support/world.js';
import { newProject } from '../workspace/agents-support.js';

const escalated = (...prefix) => ({
  sandbox_permissions: 'require_escalated',
  justification: 'It needs more.',
  prefix_rule: prefix,
});

const PROJECT = {
  'sum.sh': 'echo $(($1 - $2))\n',
  'test.sh': '[ "$(sh sum.sh 2 3)" = 5 ] && echo PASS || { echo FAIL; exit 1; }\n',
};
const FIX = '*** Begin Patch\n*** Update File: sum.sh\n@@\n-echo $(($1 - $2))\n+echo $(($1 + $2))\n*** End Patch';

const statusOf = async (world) => JSON.parse((await world.envhop(['status', '--json'])).stdout)[0].threads;

/** Takes the preselected answer to each question until the turn is over, and returns the questions. */
async function answerAll(tui, turn) {
  const questions = [];
  let isOver = false;
  const over = turn.done().finally(() => {
    isOver = true;
  });
  const { question } = tui;
  for (;;) {
    await expect.poll(() => isOver || question() !== undefined).toBe(true);
    if (isOver) return over.then(() => questions);
    questions.push(question());
    await tui.pickAndGoOn();
  }
}

test('testing and fixing a local repository in a container takes one question', async (context) => {
  needs(context, 'tmux', 'docker');
  const world = await newWorld();
  const project = newProject(world, PROJECT);
  const tui = await openTui(world);
  const turn = await tui.begin(async (agent) => {
    expect(await agent.switch(IN_BOX.h1, { bring: true })).toContain('accepted this target as unconfined');
    expect(await agent.shell('echo $LAB_HOST; ls')).toContain(BOX.h1);
    expect(await agent.shell('sh test.sh')).toContain('FAIL');
    await agent.shell('cat sum.sh test.sh');
    await agent.patch(FIX);
    await agent.patch(addFile('NOTES', 'sum adds'));
    expect(await agent.shell('sh test.sh')).toContain('PASS');
  });
  const questions = await answerAll(tui, turn);
  expect(questions).toHaveLength(1);
  expect(questions[0]).toMatch(/This\s+sends the project.*unconfined.*› 1\. Allow for this session +This target/s);
  await tui.sees('2 files came home');
  expect(project.read('sum.sh')).toBe('echo $(($1 + $2))\n');
  expect((await world.envhop(['grants', '--json'])).stdout.trim()).toBe('[]');

  // The container has no git, and the project here has the same changes.
  await tui.type('/diff');
  await tui.sees('+++ [local] b/sum.sh');
});

test('one answer covers a host and its containers, and the host keeps its sandbox', async (context) => {
  needs(context, 'tmux', 'docker');
  const world = await newWorld();
  const [cwd, outside] = [await newFolder('h1'), await newFolder('h1')];
  const other = `ssh:h1>docker:${await newContainer('h1', SHARED_CACHE)}`;
  const tui = await openTui(world);
  const turn = await tui.begin(async (agent) => {
    for (const id of [IN_BOX.h1, other]) {
      await agent.switch(id);
      expect(await agent.shell('echo "in $LAB_HOST"')).toContain(`in ${id.split(':').at(-1)}`);
    }
    expect(await agent.switch('ssh:h1', { cwd })).toContain('Sandbox: in force');
    expect(await agent.shell(`touch ${outside}/file`)).toContain('Read-only file system');
    await agent.switch(IN_BOX.h2);
    await agent.shell('true');
  });
  await tui.answer(`Let Codex work in ${IN_BOX.h1}?`, /Allow host and containers/);
  await tui.answer(`Let Codex work in ${IN_BOX.h2}?`, /Always allow/);
  await turn.done();
  const grants = JSON.parse((await world.envhop(['grants', '--json'])).stdout);
  expect(grants).toEqual([{ pattern: IN_BOX.h2, effect: 'unconfined' }]);
});

test('a read-only conversation still asks in a container, for a reviewer too, and Esc blocks nothing', async (context) => {
  needs(context, 'tmux', 'docker');
  const world = await newWorld({ model: PLAIN_MODEL, top: 'sandbox_mode = "read-only"' });
  const tui = await openTui(world);
  const entered = await tui.begin((agent) => agent.switch(IN_BOX.h1));
  await tui.sees('Allow for this session');
  expect(tui.screen()).not.toContain('unconfined');
  await tui.pick();
  await entered.done();

  const review = world.model.turn(async (reviewer) => {
    expect(await reviewer.shell('echo refused')).toContain('The person said no');
    expect(await reviewer.shell('echo "in $LAB_HOST"')).toContain(`in ${BOX.h1}`);
    await reviewer.shell('ls -d /etc');
    expect(await reviewer.shell('ls -d /etc /tmp')).toContain('/etc\n/tmp');
  });
  await tui.type(`/review ${review.prompt}`);
  await tui.sees('Let reviewer run `echo refused` there');
  expect(await statusOf(world)).toMatchObject([{ waiting: false }, { name: 'reviewer', waiting: true }]);
  expect((await world.envhop(['status'])).stdout).toMatch(/reviewer .* waiting for your answer/);
  tui.press('Escape');
  await tui.answer('run `echo "in $LAB_HOST"` there', /Allow {2}/);
  await tui.answer('run `ls -d /etc` there', /Don't ask again +For commands there that start with `ls -d \/etc`/);
  await tui.sees('Code review finished');
  await expect.poll(() => statusOf(world)).toMatchObject([{ working: false }]);
  await tui.seesInTranscript(`[${IN_BOX.h1}] echo "in $LAB_HOST"`);
  await tui.quit();
  expect(tui.screen()).not.toMatch(/--remote|reconnect|Disconnected/);
});

test('a command rule holds in its target alone, and an answer settles the questions that wait', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const cwd = await newFolder('h1');
  appendFileSync(join(world.home, '.profile'), `PATH=${world.env.PATH}\n`);
  newProject(world);
  const codexRules = [
    'prefix_rule(pattern=["mkdir", "guarded"], decision="prompt")',
    'prefix_rule(pattern=["touch", "t"], decision="allow")',
  ].join('\n');
  mkdirSync(join(world.home, '.codex/rules'));
  writeFileSync(join(world.home, '.codex/rules/default.rules'), codexRules);
  const tui = await openTui(world);
  const mkdir = escalated('mkdir');
  const turn = await tui.begin(async (agent) => {
    const enter = (helper) => helper.switch('ssh:h1');
    const helpers = [await world.spawn(agent, 'first', enter), await world.spawn(agent, 'second', enter)];
    await Promise.all(helpers.map(({ finished }) => finished));
    await agent.switch('ssh:h1', { cwd });
    for (const line of ['mkdir a', 'mkdir b && mkdir c', 'mkdir d; touch e', 'mkdir $(echo f)', 'mkdir g >h'])
      await agent.shell(line, mkdir);
    await agent.shell('mkdir guarded', mkdir);
    for (const line of ['touch t', 'touch t u']) await agent.shell(line);
    await agent.switch('ssh:h1', { setup: 'export MODE=test' });
    await agent.shell('mkdir i', mkdir);
    await agent.switch('local');
    await agent.shell('mkdir here', mkdir);
    const copy = `envhop cp a.txt ssh:h1:${cwd}`;
    expect(await agent.shell(copy)).toContain('ask to run the command outside the sandbox');
    await agent.shell(copy, escalated('envhop', 'cp'));
    await agent.patch(addFile(join(world.home, 'outside'), 'one\ntwo\nthree\nfour\nfive'));
  });
  const waiting = async () => (await statusOf(world)).filter((one) => one.waiting).map(({ name }) => name);
  await expect.poll(async () => (await waiting()).sort()).toEqual(['subagent /root/first', 'subagent /root/second']);
  await tui.answer(/Let subagent \S+ work in ssh:h1\?/, /Allow for this session/);
  await tui.answer('$ [ssh:h1] mkdir a', /Yes, and don't ask again for commands that start with `mkdir`/);
  await tui.sees('The rule for `mkdir` holds in ssh:h1 alone');
  for (const line of ['mkdir d; touch e', 'mkdir $(echo f)', 'mkdir g >h', 'mkdir guarded'])
    await tui.answer(`$ [ssh:h1] ${line}`, /No, continue/);
  await tui.answer(/A saved Codex rule .*run `touch t` there/s, /Don't ask again/);
  await tui.answer(/after Codex's setup `export MODE=test`.*\$ \[ssh:h1\] mkdir i/s, /No, continue/);
  await tui.answer('$ [local] mkdir here', /No, continue/);
  await tui.answer('$ [local] envhop cp', /Yes, proceed/);
  await tui.answer(/\+four\s+\+five\s+Would you like to make the following edits/, /Yes, proceed/);
  await turn.done();
  expect(await onHost('h1', `ls ${cwd}`)).toBe('a\na.txt\nb\nc\nt\nu');
  expect((await world.shell('cat ~/.codex/rules/*')).stdout).toBe(codexRules);

  // The subagents are still in ssh:h1, and one of them could be on screen.
  await tui.type('/diff');
  await tui.sees(/Changes of the main thread, in.*\[local\]/s);

  expect((await world.envhop(['grants'])).stdout).toMatch(/^command +ssh:h1 +mkdir …/);
  await world.envhop(['revoke', 'ssh:h1']);
  expect((await world.envhop(['grants', '--commands', '--json'])).stdout.trim()).toBe('[]');
});
