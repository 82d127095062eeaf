import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addFile } from '../../lab/agent.js';
import { needs, newContainer, newFolder, onHost, SHARED_CACHE, WHERE } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, FULL_ACCESS, newWorld } from '../support/world.js';

const reminders = (agent) => agent.told.filter((text) => text.includes('tools run in'));

async function startedOnHost(config) {
  const world = await newWorld(config);
  const folder = await newFolder('h1');
  const first = await world.exec((agent) => agent.switch('ssh:h1', { cwd: folder }));
  const isStillThere = async (agent) => {
    expect(reminders(agent).at(-1)).toContain(`run in ssh:h1, in the folder ${folder}`);
    expect(await agent.shell(`${WHERE}; pwd`)).toContain(`at:h1\n${folder}`);
  };
  return { world, first, isStillThere };
}

test('resume in a new process keeps the target and folder, by id and with --last', async () => {
  const { world, first, isStillThere } = await startedOnHost();
  await world.resume(first, isStillThere);
  const last = await world.codex([...ALLOW_ALL, 'exec', 'resume', '--last'], async (agent) => {
    await isStillThere(agent);
    await agent.switch('local');
    expect(await agent.shell('pwd')).toContain(world.project);
  });
  expect(last.thread).toBe(first.thread);
  await world.resume(first, async (agent) => expect(await agent.shell(WHERE)).toContain('at:local'));
});

test('a fork starts where its source is, and then goes its own way', async () => {
  const { world, first, isStillThere } = await startedOnHost();
  const fork = await world.codex([...ALLOW_ALL, 'exec', 'fork', first.thread], async (agent) => {
    await isStillThere(agent);
    await agent.switch('ssh:h2');
  });
  expect(fork.thread).not.toBe(first.thread);
  await world.resume(first, isStillThere);
});

test('compaction keeps the target, and the model is told again', async () => {
  const world = await newWorld({ top: 'model_auto_compact_token_limit = 1' });
  await world.exec(async (agent) => {
    await agent.switch('ssh:h1');
    expect(JSON.stringify(agent.body.input)).toContain('Summary of the work so far.');
    expect(reminders(agent).at(-1)).toContain('run in ssh:h1');
    await agent.shell(`${WHERE} >/tmp/${agent.thread}`);
    expect(await onHost('h1', `cat /tmp/${agent.thread}; rm /tmp/${agent.thread}`)).toBe('at:h1');
  });
});

test('if the target is gone at resume, calls fail with the reason until a switch', async (context) => {
  needs(context, 'docker');
  const world = await newWorld({ top: FULL_ACCESS });
  const name = await newContainer('h1', SHARED_CACHE);
  const first = await world.exec((agent) => agent.switch(`ssh:h1>docker:${name}`));
  await onHost('h1', `docker rm --force ${name}`);
  const { stderr } = await world.resume(first, async (agent) => {
    const reason = 'there is no such container';
    expect(reminders(agent).at(-1)).toContain(reason);
    expect(await agent.shell('touch ran')).toContain(reason);
    expect(await agent.patch(addFile('patched', 'x'))).toContain(reason);
    expect(await agent.status()).toMatch(new RegExp(`\\[ssh:h1>docker:${name}\\] .*${reason}`));
    await agent.switch('local');
    expect(await agent.shell(`${WHERE}; ls`)).toMatch(/at:local\n*$/);
  });
  expect(stderr).toContain('there is no such container');
});

test('resume does not stand in for a grant', async () => {
  const { world, first } = await startedOnHost();
  await world.codex(['exec', 'resume', first.thread], async (agent) => {
    expect(await agent.shell(WHERE)).toContain("envhop allow 'ssh:h1'");
  });
});

test.for([
  ['{"version":1,"tar', 'is damaged'],
  ['{"version":2}', 'a newer envhop'],
])('a record that reads %s stops the resume instead of making it local', async ([content, message]) => {
  const world = await newWorld();
  const first = await world.exec((agent) => agent.switch('local'));
  writeFileSync(join(world.env.ENVHOP_HOME, 'threads', `${first.thread}.json`), content);
  const { code, stderr } = await world.envhop(['codex', 'exec', 'resume', first.thread, 'Go on.']);
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

test('in the TUI, /compact, /fork and resume keep the target, and /new starts local', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const folder = await newFolder('h1');
  const isThere = async (agent) => {
    expect(reminders(agent).at(-1)).toContain(`run in ssh:h1, in the folder ${folder}`);
    expect(await agent.shell(`${WHERE}; pwd`)).toContain(`at:h1\n${folder}`);
  };
  let tui = await openTui(world, ['--allow', 'ssh:h1']);
  await tui.turn((agent) => agent.switch('ssh:h1', { cwd: folder }));
  const source = tui.thread;
  await tui.type('/compact');
  await tui.sees(/compacted/i);
  await tui.turn(isThere);
  await tui.type('/fork');
  await tui.sees(/forked from/i);
  await tui.turn(isThere);
  expect(tui.thread).not.toBe(source);
  await tui.quit();
  expect(tui.screen()).toContain(`envhop codex --allow ssh:h1 resume ${tui.thread}\nexited with 0`);

  tui = await openTui(world, ['--allow', 'ssh:h1', 'resume', '--last']);
  await tui.turn(isThere);
  await tui.type('/new');
  await expect.poll(tui.screen).not.toContain('Please go on.');
  await tui.turn(async (agent) => expect(await agent.shell(`${WHERE}; pwd`)).toContain(`at:local\n${world.project}`));
});
