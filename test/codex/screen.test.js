import { expect, test } from 'vitest';
import { PLAIN_MODEL } from '../../lab/agent.js';
import { needs, newFolder, onHost, unique } from '../support/hosts.js';
import { writeSettings } from '../support/settings.js';
import { openTui } from '../support/tui.js';
import { newWorld } from '../support/world.js';
import { newProject } from '../workspace/agents-support.js';

const skill = (name) => `---\nname: ${name}\ndescription: About ${name}\n---\nThe steps of ${name}.\n`;

/** A repository on h1, with a change, a skill and an empty folder `sub`. */
async function repositoryOnHost() {
  const top = await newFolder('h1');
  const steps = [
    `cd ${top} && git init -q && mkdir -p sub .agents/skills/deploy && echo old >file`,
    `printf %s '${skill('deploy')}' >.agents/skills/deploy/SKILL.md`,
    'git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Start',
    `printf 'changed there\\033]0;title\\007\\n' >file`,
  ];
  await onHost('h1', steps.join(' && '));
  return top;
}

test('/diff, skills and !command follow the thread, which the person can move with !envhop switch', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ model: PLAIN_MODEL });
  const skills = { '.agents/skills/delint/SKILL.md': skill('delint'), '.codex/skills/debug/SKILL.md': skill('debug') };
  newProject(world, skills).write('a.txt', 'changed here\n');
  const cwd = `${await repositoryOnHost()}/sub`;
  writeSettings(world, '[targets."ssh:h1"]\nsetup = "export MODE=test"\npass_env = ["API_TOKEN"]\n');
  world.env.API_TOKEN = 'open-sesame';
  const tui = await openTui(world, [], { earlierLine: 'This line stays.' });
  await tui.type(`!envhop switch --cwd ${cwd} ssh:h1`);
  await tui.sees(`is now in ssh:h1, in ${cwd}`);
  await tui.sees(/@file, \/status, .* still show this machine/);

  await tui.type('/diff');
  await tui.sees(/\+\+\+ \[ssh:h1\] b\/file.*\+changed there␛/s);
  expect(tui.screen()).not.toContain('changed here');
  tui.press('Escape');
  await expect.poll(() => tui.screen()).not.toContain('+++');

  await tui.type('!echo "in $LAB_HOST"; exit 3');
  await tui.sees(/You ran \[ssh:h1\] echo.*\n.*in h1/);
  await tui.type('!echo "$MODE $API_TOKEN ${#API_TOKEN}"');
  await tui.sees(/test \*+ 11\n/);
  const marker = unique('waits');
  await tui.type(`!echo ${marker} | tr w W; sh -c 'sleep 600; : ${marker}'`);
  await tui.sees(marker.replace('w', 'W'));
  tui.press('Escape');
  await tui.sees('interrupted');
  expect(await onHost('h1', 'ps -A -o args')).not.toContain(marker);

  await tui.type('!envhop jobs');
  await tui.sees('Jobs in local are left out, since agents have no grant for it.');

  tui.tmux('send-keys', '-l', '$de');
  await tui.sees('[ssh:h1] About deploy');
  expect(tui.screen()).not.toMatch(/About (delint|debug)/);
  tui.press('Tab');
  await tui.sees('› $deploy');
  await tui.turn(async (agent) => {
    const input = JSON.stringify(agent.body.input);
    expect(input).toContain('The steps of deploy.');
    expect(input).toContain('Ran in: ssh:h1\\nExit code: 3\\nOutput:\\nin h1');
    expect(input).not.toContain('open-sesame');
    await agent.switch('ssh:h1', { setup: 'export MODE=chosen' });
    expect(await agent.shell('echo "mode $MODE"')).toContain('mode chosen');
  });
  await tui.type('!echo "mode $MODE"');
  await tui.sees(/Without the model's setup.*\n\s*mode test\n/);
  await tui.turn(async (agent) => {
    await agent.switch('local');
    expect(await agent.shell('envhop switch ssh:h2', { login: false })).toContain('Only the person');
  });
  expect((await world.envhop(['log'])).stdout).toMatch(
    /\[ssh:h1\] command echo "in \$LAB_HOST"; exit 3 .*by the person/,
  );

  // A side conversation does not take the main one's place.
  await tui.type('/side');
  await tui.sees('Ask a follow-up question');
  tui.press('C-c');
  await expect.poll(() => tui.screen()).not.toContain('Ask a follow-up question');
  await tui.type('!envhop switch ssh:h2');
  await tui.sees(/is now in ssh:h2.*\n.*Worked for/);
  await tui.quit();
  expect(tui.screen().split('\n')).toEqual([
    'This line stays.',
    expect.stringMatching(/^Token usage: /),
    `To continue with envhop, run: envhop codex resume ${tui.thread}`,
    'exited with 0',
  ]);
});

test("quitting erases none of the terminal's earlier lines while a subagent is on screen", async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const tui = await openTui(world, [], { earlierLine: 'This line stays.', columns: 80 });
  await tui.begin(async (agent) => {
    await world.spawn(agent, 'helper', async () => 'The helper is done.');
    // The main thread works on until the TUI has gone.
    await new Promise(() => {});
  });
  await tui.sees('/root/helper');
  await tui.viewAgent(2);
  await tui.sees(/The helper is done.\n.*Worked for/);
  await tui.quit();
  expect(tui.screen()).toMatch(/^This line stays.\n.*cannot reconnect/s);
});

test('review --target reviews there', async () => {
  const world = await newWorld({ model: PLAIN_MODEL });
  const flags = ['--target', 'ssh:h1', '--target-cwd', await repositoryOnHost()];
  const script = async (reviewer) => {
    expect(await reviewer.shell('git diff')).toContain('+changed there');
    return 'One line changed.';
  };
  const { stdout, stderr } = await world.codex(['review', ...flags], script);
  expect(stdout.trim()).toBe('One line changed.');
  expect(stderr).toMatch(/^\[ssh:h1\] .*git diff/m);

  world.model.turn(script, '', 'git merge-base HEAD trunk');
  expect((await world.envhop(['codex', 'review', ...flags, '--base', 'trunk'])).stdout.trim()).toBe(
    'One line changed.',
  );
  expect((await world.envhop(['codex', 'review', ...flags])).stderr).toContain('review takes one of');
});
