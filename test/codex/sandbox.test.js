import { expect, test } from 'vitest';
import { addFile } from '../../lab/agent.js';
import { BOX, IN_BOX, inContainer, needs, newFolder, onHost, unique } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

async function folderInBox() {
  const cwd = `/${unique('work')}`;
  await inContainer('h1', BOX.h1, `mkdir ${cwd}; touch ${cwd}/old`);
  return { cwd, files: async () => (await inContainer('h1', BOX.h1, `ls ${cwd}`)).split('\n') };
}

const DELETE_OLD = '*** Begin Patch\n*** Delete File: old\n*** End Patch';

test("on a host, Codex's default sandbox holds", async () => {
  const world = await newWorld();
  const [inside, outside] = [await newFolder('h1'), await newFolder('h1')];
  await world.exec(async (agent) => {
    expect(await agent.switch('ssh:h1', { cwd: inside })).toContain(
      'in force. A command inside the sandbox sees no GPU',
    );
    // A GPU is a device too.
    expect(await agent.shell('ls -d /dev/null /dev/kmsg 2>/dev/null')).toMatch(/Output:\s+\/dev\/null\s*$/);
    await agent.shell(`touch command ${outside}/command`);
    await agent.patch(addFile('patch', 'x'));
    await agent.patch(addFile(`${outside}/patch`, 'x'));
  });
  expect(await onHost('h1', `ls ${inside}`)).toBe('command\npatch');
  expect(await onHost('h1', `ls ${outside}`)).toBe('');
});

test('in a container, with nobody to ask, nothing runs until it is accepted as unconfined', async (context) => {
  needs(context, 'docker');
  const world = await newWorld();
  const { cwd, files } = await folderInBox();
  const results = [];
  const work = async (agent) => {
    results.push(await agent.switch(IN_BOX.h1, { cwd }), await agent.shell('touch command'));
    results.push(await agent.patch(addFile('new/patch', 'x')), await agent.patch(DELETE_OLD));
  };
  await world.exec(work);
  for (const result of results) expect(result).toContain(`envhop allow --unconfined '${IN_BOX.h1}'`);
  await world.exec(work, '--unconfined', 'ssh:h1>docker:*', '--sandbox', 'read-only');
  expect(await files()).toEqual(['old']);

  await world.envhop(['allow', '--unconfined', IN_BOX.h1]);
  await world.exec(work);
  expect(await files()).toEqual(['command', 'new']);
});

test('in a container, the TUI asks about each command and edit until one answer accepts the target', async (context) => {
  needs(context, 'docker', 'tmux');
  const world = await newWorld();
  const { cwd, files } = await folderInBox();
  const tui = await openTui(world, ALLOW_ALL);
  const turn = await tui.begin(async (agent) => {
    await agent.switch(IN_BOX.h1, { cwd });
    expect(await agent.shell('touch refused')).toContain('The person said no');
    await agent.patch(DELETE_OLD);
    await agent.patch(addFile('refused-patch', 'x'));
    await agent.patch(addFile('once/patch', 'x'));
    await agent.shell('touch accepted');
    await agent.shell('touch unasked');
    await agent.patch(addFile('unasked-patch', 'x'));
  });
  await tui.sees(`sandbox cannot run in ${IN_BOX.h1}`);
  await tui.answer('run `touch refused` there, unconfined?', /Cancel/);
  await tui.answer(`delete ${cwd}/old there`, /Cancel/);
  await tui.sees(/refused-patch there, unconfined\?\s+New file \S+\s+\+x\n/);
  await tui.answer(`write ${cwd}/refused-patch there`, /Cancel/);
  await tui.answer(`write ${cwd}/once/patch there`, /Allow {2}/);
  await tui.answer('run `touch accepted` there', /Allow for this session/);
  await turn.done();
  expect(await files()).toEqual(['accepted', 'old', 'once', 'unasked', 'unasked-patch']);
});
