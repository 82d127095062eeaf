import { expect, test } from 'vitest';
import { needs, onHost, WHERE } from '../support/hosts.js';
import { newOpenCodeWorld } from '../support/opencode-world.js';
import { openTerminal } from '../support/tui.js';
import { copyIn, newProject } from '../workspace/agents-support.js';

const idleAfter = (text) => new RegExp(`${text}(?!.*esc interrupt)`, 's');

test("OpenCode's screen asks, labels and shows diffs, keeps an answer to its target, and says what stays local", async (context) => {
  needs(context, 'tmux');
  const world = await newOpenCodeWorld({
    settings: { permission: { bash: 'ask' }, agent: { build: { permission: { edit: 'ask' } } } },
  });
  const project = newProject(world);
  const { sees, press, tmux, screen } = openTerminal(world, ['envhop', 'opencode', '--allow', 'ssh:h2']);
  const send = async (text) => {
    tmux('send-keys', '-l', '--', text);
    await sees(text);
    press('Enter');
  };
  await sees(/Ask anything.*\n\s*local/s);

  let copy;
  const { prompt } = world.model.turn(async (agent) => {
    copy = copyIn(await agent.switch('ssh:h1', { bring: true, setup: 'export STAGE=set' }));
    await agent.edit('a.txt', 'one', 'edited there');
    await agent.bash('printenv LAB_HOST');
    expect(await agent.bash('printenv LAB_HOST STAGE')).toContain('h1\nset');
    await agent.switch('ssh:h2');
    // A no ends the turn, so the model hears of it with the next prompt.
    expect(await agent.bash('printenv LAB_HOST')).toContain('The user rejected');
    expect(await agent.switch('ssh:h2', { cmd: 'printenv FIRST' })).toMatch(/Switched.*The user rejected/s);
    await agent.bash('echo $$ >pid; echo started-$LAB_HOST; exec sleep 600');
  });
  await send(prompt);
  await sees(/Let the agent run commands and change files in.*ssh:h1\?.*Allow once/s);
  press('Enter');
  await sees(/Permission required.*\[ssh:h1\] export STAGE=set/s);
  press('Enter');
  await sees(/Permission required.*Edit \[ssh:h1\] a\.txt.*edited there/s);
  press('Enter');
  await sees(/Permission required.*\$ \[ssh:h1\] printenv LAB_HOST/s);
  press('Right', 'Enter');
  await sees(/- \[ssh:h1\] printenv LAB_HOST \*/);
  press('Enter');
  await sees('1 file came home from ssh:h1');
  await sees(/Permission required.*\$ \[ssh:h2\] printenv LAB_HOST/s);
  expect(project.read('a.txt')).toBe('edited there\n');
  press('Escape');
  const notAsking = /^(?!.*Permission required).*\n\s*ssh:h2 \/\S+$/s;
  await sees(notAsking);
  await send('Once more.');
  await sees(/Permission required.*\[ssh:h2\] printenv FIRST/s);
  press('Escape');
  await sees(notAsking);

  expect((await world.envhop(['switch', 'ssh:h1'])).code).toBe(0);
  await sees(new RegExp(`\n\\s*ssh:h1 ${copy}$`));
  await send('Try it here.');
  await sees(/Permission required/);
  press('Enter');
  await sees('started-h1');
  // Two in quick succession interrupt.
  const pressEscape = () => press('Escape') ?? screen();
  await expect.poll(pressEscape, { interval: 500 }).toContain('interrupted');
  await expect.poll(() => onHost('h1', `kill -0 $(cat ${copy}/pid) || echo ended`)).toBe('ended');

  press('C-x', 'c');
  await sees(idleAfter('Compaction.*No script matches'));
  press('Tab');
  await sees(/Plan · plain scripted/);
  const planning = world.model.turn(async (agent) => {
    expect(await agent.write('b.txt', '')).toMatch(/^\[ssh:h1\] .*a rule which prevents/);
    return 'Only planned.';
  });
  await send(planning.prompt);
  await sees(idleAfter('Only planned'));

  press('!');
  await sees('Shell');
  await send(WHERE);
  await sees(/\[local\] That command runs on this machine/);
  await sees(idleAfter('at:local'));
  press('C-x', 'u');
  await sees(/\[local\] Undo/);
  press('C-x', 'q');
  await sees(/To go on in ssh:h1, run: envhop opencode --session ses_\w+\nexited with 0/);
});
