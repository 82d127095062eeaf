// Real Codex and real Claude Code, in real containers.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { claudeEnvironment } from '../../lab/claude.js';
import { lab } from '../../lab/lab.js';
import { must } from '../../lab/programs.js';
import { findCodexes } from '../../src/agents/codex/launch/binary.ts';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newFolder, onHost, unique } from '../support/hosts.js';
import { openTerminal } from '../support/tui.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';
import { exposed, newSandbox } from './support.js';

beforeEach((context) => needs(context, 'docker'));

/** Mounts a file or folder of this machine's. Hosts see the lab's folder, but perhaps not the checkout. */
function mounted(path, inside) {
  const copy = join(lab.dir, unique('shared'));
  must('sh', ['-c', 'cp -Rl "$0" "$1" || { rm -rf "$1"; cp -R "$0" "$1"; }', path, copy]);
  return `--docker-arg=--volume=${copy}:${inside}:ro`;
}

/** Stands for an image that has Codex, which saves copying it in. */
const withCodex = () => mounted(findCodexes().at(-1).packageFolder, '/usr/local');

async function newCodexWorld() {
  const world = await newWorld();
  world.configure({ url: await exposed(world.model.url), top: FULL_ACCESS });
  const config = readFileSync(join(world.home, '.codex/config.toml'));
  const exec = (words, prompt) => ['codex', 'exec', '--skip-git-repo-check', ...words, prompt];
  return {
    ...world,
    execWords: exec,
    setUp: (sandbox) => sandbox.sh('cat >"$CODEX_HOME/config.toml"', { input: config }),
    /** Runs one turn, and returns its thread and all that the model was sent. */
    async talk(sandbox, words, said, script = async () => {}) {
      const seen = {};
      const { prompt } = world.model.turn(async (agent) => {
        Object.assign(seen, { thread: agent.thread, sent: JSON.stringify(agent.body.input) });
        await script(agent);
      }, said);
      await sandbox.must(exec(words, prompt));
      world.rethrow();
      return seen;
    },
  };
}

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

test('Codex ends with its terminal, and the name alone resumes it: on its host, taken over, and after removal', async (context) => {
  needs(context, 'tmux');
  const world = await newCodexWorld();
  // Codex's shared server is left at its default. These settings come with the image, and so outlast a removal.
  const settings = join(lab.dir, unique('settings'));
  const config = readFileSync(join(world.home, '.codex/config.toml'), 'utf8');
  writeFileSync(settings, config.replace('daemon_auto_start = false', '').replace(world.project, '/workspace'));
  const flags = [withCodex(), `--docker-arg=--volume=${settings}:/settings:ro`, '--env', 'TOKEN'];
  const sandbox = newSandbox(world, { on: 'ssh:h2', flags });
  world.env.TOKEN = 'passed';
  const setUp = () =>
    world.envhop([
      'sandbox',
      'run',
      sandbox.name,
      '--on',
      'ssh:h2',
      '--',
      'cp',
      '/settings',
      '/home/sandbox/.codex/config.toml',
    ]);
  const codexes = async () =>
    (await onHost('h2', `docker exec ${sandbox.name} ps -o comm`)).match(/^codex$/gm)?.length ?? 0;
  const resume = (...words) => openTerminal(world, ['envhop', 'sandbox', 'resume', sandbox.name, ...words]);
  await sandbox.must(['true']);
  await setUp();

  const { prompt } = world.model.turn(async (agent) => `It said ${await agent.shell('echo $((6 * 7))')}`);
  const first = openTerminal(world, ['envhop', ...sandbox.words(['codex', '-a', 'on-request', prompt])]);
  await first.sees('It said 42');
  expect(await world.envhop(['sandbox', 'resume', sandbox.name])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/still has this conversation open.*--take-over/),
  });
  const second = resume('--take-over');
  await first.sees('exited with');
  await second.sees('It said 42');
  second.tmux('new-window', 'sleep 600', ';', 'kill-window', '-t', ':0');
  await expect.poll(codexes).toBe(0);

  await sandbox.remove();
  await setUp();
  await resume().sees('It said 42');
  const [{ id }] = await sandbox.sessions();
  const started = await onHost(
    'h2',
    `docker exec ${sandbox.name} sh -c 'cd /proc/$(pidof -s codex); cat cmdline environ'`,
  );
  expect(started.split('\0')).toEqual(expect.arrayContaining(['resume', id, '-a', 'on-request', 'TOKEN=passed']));
  const { stdout } = await world.envhop(['sessions', 'show', id, '--on', 'ssh:h2']);
  expect(stdout).toContain('$ echo $((6 * 7))\n  │ 42\n  It said 42');
  await sandbox.remove();
});

test('Claude Code is copied in. Its conversations are kept too, and its settings are not', async (context) => {
  needs(context, 'root');
  const world = await newClaudeWorld();
  // Its program needs a C library, which the busybox image lacks.
  const libraries = ['/lib', '/lib64', '/usr/lib'].filter(existsSync);
  const variables = Object.entries(claudeEnvironment(await exposed(world.model.url), '/tmp'));
  const passed = variables.flatMap((variable) => ['--env', variable.join('=')]);
  const sandbox = newSandbox(world, {
    flags: [...libraries.map((folder) => `--docker-arg=--volume=${folder}:${folder}:ro`), ...passed],
  });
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
  await world.print(['envhop', 'sandbox', 'resume', sandbox.name, ...passed, '--'], async (agent) => {
    expect(agent.told).toContain('The first answer');
  });
  await sandbox.remove();
});
