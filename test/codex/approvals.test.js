import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addFile } from '../../lab/agent.js';
import { dockerRun } from '../../lab/lab.js';
import { needs, newContainer, newFolder, onHost, SHARED_CACHE, unique } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

const ESCALATED = { sandbox_permissions: 'require_escalated', justification: 'It writes.', prefix_rule: ['mkdir'] };
const REMEMBER = /Yes, and don't ask again for th/;

test('what is approved on h1 is asked again on h2, and here', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ top: 'sandbox_mode = "read-only"' });
  const path = `/tmp/${unique('made')}`;
  const tui = await openTui(world, ALLOW_ALL);
  const turn = await tui.begin(async (agent) => {
    for (const id of ['ssh:h1', 'ssh:h1', 'ssh:h2']) {
      await agent.switch(id, { cwd: '/tmp' });
      await agent.shell(`mkdir -p ${path}`, ESCALATED);
      await agent.patch(addFile(`${path}/file`, 'x'));
    }
    await agent.switch('local', { cwd: '/tmp' });
    await agent.shell(`mkdir -p ${path}`, ESCALATED);
  });
  for (const id of ['ssh:h1', 'ssh:h2']) {
    await tui.sees(`Environment: ${id}`);
    await tui.answer(`$ [${id}] mkdir -p ${path}`, REMEMBER);
    await tui.sees(`Description: [${id}]`);
    await tui.answer(`Destination: /[${id}]${path}/file`, REMEMBER);
  }
  await tui.answer('Environment: local', /No, continue/);
  await turn.done();
  expect(await onHost('h2', `cat ${path}/file`)).toBe('x');
  expect(existsSync(join(world.home, '.codex/rules'))).toBe(false);
  const log = (await world.envhop(['log', '--json'])).stdout.trim().split('\n').map(JSON.parse);
  const ended = log.filter(({ action, result }) => action === 'command' && result !== 'not ended yet');
  expect(ended.map(({ target, decision }) => `${target} ${decision}`)).toEqual([
    'ssh:h1 approved for the session',
    'ssh:h1 approved earlier',
    'ssh:h2 approved for the session',
    'local declined',
  ]);
});

test('a rule that was saved before holds here, and in a target is asked about or refused', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ top: 'sandbox_mode = "read-only"' });
  mkdirSync(join(world.home, '.codex/rules'));
  writeFileSync(join(world.home, '.codex/rules/default.rules'), 'prefix_rule(pattern=["mkdir"], decision="allow")\n');
  const cwd = await newFolder('h1');
  await world.exec(async (agent) => {
    await agent.shell('mkdir here');
    await agent.switch('ssh:h1', { cwd });
    expect(await agent.shell('mkdir unasked')).toContain('rules do not apply in ssh:h1, and nobody can be asked');
  });
  expect(existsSync(join(world.project, 'here'))).toBe(true);
  expect((await world.envhop(['log'])).stdout).toMatch(/\[ssh:h1\] command mkdir unasked → refused/);

  const tui = await openTui(world, ['--target', 'ssh:h1', '--target-cwd', cwd]);
  const turn = await tui.begin(async (agent) => {
    await agent.shell('mkdir declined');
    await agent.shell('mkdir approved');
  });
  await tui.sees('rules do not apply in ssh:h1');
  await tui.answer('run `mkdir declined` there', /Cancel/);
  await tui.answer('run `mkdir approved` there', /Allow/);
  await turn.done();
  expect(await onHost('h1', `ls ${cwd}`)).toBe('approved');
});

test('a container that is recreated under its name has none of the answers about the old one', async (context) => {
  needs(context, 'tmux', 'docker');
  const world = await newWorld();
  const name = await newContainer('h1', SHARED_CACHE);
  const id = `ssh:h1>docker:${name}`;
  const tui = await openTui(world);
  const turn = await tui.begin(async (agent) => {
    await agent.switch(id);
    await agent.shell('mkdir -p /made', ESCALATED);
    await agent.shell('mkdir -p /made', ESCALATED);
    await onHost('h1', `docker rm --force ${name} && ${dockerRun(name, SHARED_CACHE)}`);
    await tui.seesStatus('(link lost)');
    expect(await agent.shell('true')).toContain(`${id} was recreated`);
    await agent.switch(id);
    await agent.shell('mkdir -p /made', ESCALATED);
  });
  for (const _ of ['old', 'new']) {
    await tui.answer(`Let Codex work in ${id}?`, /Allow for this session/);
    await tui.sees('sandbox cannot run there');
    await tui.answer(`Environment: ${id}`, REMEMBER);
  }
  await turn.done();
});
