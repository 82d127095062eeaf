// Real Codex and real Claude Code, in real containers.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { claudeEnvironment, installClaude } from '../../lab/claude.js';
import { lab } from '../../lab/lab.js';
import { must } from '../../lab/programs.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newFolder, onHost, unique } from '../support/hosts.js';
import { mounted, newCodexWorld, WITH_LIBC, withCodex } from './agents.js';
import { exposed, newSandbox } from './support.js';

beforeEach((context) => needs(context, 'docker'));

test('a new container resumes by --last, id and name, and from the archive; no secret reaches the host', async () => {
  const world = await newCodexWorld();
  const sandbox = newSandbox(world, { flags: ['--workspace', world.project] });
  const key = unique('sk-secret');
  await world.setUp(sandbox);
  await sandbox.must(['codex', 'login', '--with-api-key'], { input: key });
  expect(await sandbox.sh('cat "$CODEX_HOME/auth.json"')).toContain(key);

  const named = await world.talk(sandbox, [], 'About apples', async (agent) => {
    await agent.shell('pwd >made-here');
  });
  expect(readFileSync(join(world.project, 'made-here'), 'utf8')).toBe('/workspace\n');
  const archived = await world.talk(sandbox, [], 'About bananas');
  const deleted = await world.talk(sandbox, [], 'About cherries');
  const last = await world.talk(sandbox, [], 'About dates');
  const names = Object.entries({ fruit: named.thread, gone: deleted.thread }).map(
    ([name, id]) => `${JSON.stringify({ id, thread_name: name, updated_at: new Date().toISOString() })}\n`,
  );
  await sandbox.sh(
    `cat >>"$CODEX_HOME/session_index.jsonl"; codex archive ${archived.thread}; codex delete --force ${deleted.thread}`,
    { input: names.join('') },
  );
  await sandbox.remove();

  const store = join(world.env.ENVHOP_HOME, 'sandboxes', sandbox.name, 'history');
  expect(readFileSync(join(store, 'session_index.jsonl'), 'utf8')).not.toContain('gone');
  const kinds = must('find', [store, '-type', 'f']).trim().split('\n');
  expect(kinds.filter((file) => !/\/(rollout-[^/]*|session_index)\.jsonl$|\.lock$/.test(file))).toEqual([]);
  expect((await world.shell(`grep -rl ${key} ${world.home}`)).stdout).toBe('');
  expect(await sandbox.sessions()).toMatchObject([
    { id: last.thread, archived: false, prompt: expect.stringContaining('About dates') },
    { id: archived.thread, archived: true, prompt: expect.stringContaining('About bananas') },
    { id: named.thread, archived: false, prompt: expect.stringContaining('About apples') },
  ]);

  await world.setUp(sandbox);
  expect((await world.talk(sandbox, ['resume', '--last'], 'More')).sent).toContain('About dates');
  expect((await world.talk(sandbox, ['resume', 'fruit'], 'More')).sent).toContain('About apples');
  await sandbox.must(['codex', 'unarchive', archived.thread]);
  expect((await world.talk(sandbox, ['resume', archived.thread], 'More')).sent).toContain('About bananas');
});

test('on an SSH host, two sandboxes talk at once, and one that is killed mid-turn loses no finished turn', async () => {
  const world = await newCodexWorld();
  const options = { on: 'ssh:h2', flags: ['--workspace', await newFolder('h2'), withCodex()] };
  const [one, two] = [newSandbox(world, options), newSandbox(world, options)];
  await Promise.all([world.setUp(one), world.setUp(two)]);
  let waiting = 0;
  const meet = async () => {
    waiting++;
    await expect.poll(() => waiting).toBe(2);
  };
  const [first, second] = await Promise.all([world.talk(one, [], 'Of one', meet), world.talk(two, [], 'Of two', meet)]);
  expect(await two.sessions()).toMatchObject([{ sandbox: two.name, id: second.thread }]);
  expect(await two.sh('find /envhop /workspace -name "rollout-*"')).not.toContain(first.thread);
  await two.remove();

  const { prompt } = world.model.turn(() => onHost('h2', `docker rm --force ${one.name}`));
  expect((await one.run(world.execWords(['resume', first.thread], prompt))).code).not.toBe(0);
  const [{ path }, ...others] = await one.sessions();
  expect(others).toEqual([]);
  expect(await onHost('h2', `find ${path} -user ${lab.user}`)).toBe(path);

  await world.setUp(one);
  expect((await world.talk(one, ['resume', first.thread], 'More')).sent).toContain('Of one');
  await one.remove();
});

test('Claude Code is copied in. Its conversations are kept too, and its settings are not', async (context) => {
  needs(context, 'root');
  const world = await newClaudeWorld();
  const variables = Object.entries(claudeEnvironment(await exposed(world.model.url), '/tmp'));
  const passed = variables.flatMap((variable) => ['--env', variable.join('=')]);
  const sandbox = newSandbox(world, { flags: [...WITH_LIBC, ...passed] });
  const first = await world.print(['envhop', ...sandbox.words(['claude'])], async () => 'The first answer');
  await sandbox.remove();

  expect(await sandbox.sessions()).toMatchObject([
    { agent: 'claude', id: first.thread, archived: false, prompt: expect.stringContaining('Go on.') },
  ]);
  const leaks = `cd "$ENVHOP_HOME" && grep -rl ${world.env.ANTHROPIC_API_KEY} .; find . -name '.claude.json*'`;
  expect((await world.shell(leaks)).stdout).toBe('');
  expect((await world.envhop(['sessions', 'show', first.thread])).stdout).toMatch(
    /Claude Code, .*\n {2}The first answer/,
  );
  // Mounted, which saves a second copy.
  const withClaude = mounted(installClaude(), '/usr/local/bin/claude');
  await world.print(['envhop', 'sandbox', 'resume', sandbox.name, ...passed, withClaude, '--'], async (agent) => {
    expect(agent.told).toContain('The first answer');
  });
  await sandbox.remove();
});
