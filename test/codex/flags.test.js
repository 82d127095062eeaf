import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PLAIN_MODEL } from '../../lab/agent.js';
import { lab } from '../../lab/lab.js';
import { writeScript } from '../../lab/programs.js';
import { needs, WHERE } from '../support/hosts.js';
import { PIXEL } from '../support/pixel.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

function folderIn(world, name) {
  const folder = join(world.home, name);
  mkdirSync(folder);
  return folder;
}

const canWrite = async (agent, folder) =>
  (await agent.shell(`touch ${folder}/x && echo wrote-it`)).includes('wrote-it');

test('exec translates the flags that a server rejects', async () => {
  const world = await newWorld();
  const [work, extra] = [folderIn(world, 'work'), folderIn(world, 'extra')];
  const schema = {
    type: 'object',
    properties: { ok: { type: 'boolean' } },
    required: ['ok'],
    additionalProperties: false,
  };
  writeFileSync(join(world.project, 'schema.json'), `\ufeff${JSON.stringify(schema)}\r\n`);
  writeFileSync(join(world.project, 'a.png'), Buffer.from(PIXEL, 'base64'));
  const flags = [
    ...['-i', 'a.png', '-C', '../work', '-sworkspace-write', `--add-dir=${extra}`, '-m', PLAIN_MODEL, '--json'],
    ...['-c', 'developer_instructions=Say "hi".', '--output-schema', 'schema.json', '-o', 'last.txt'],
  ];
  const { stdout } = await world.exec(
    async (agent) => {
      expect(agent.body).toMatchObject({ model: PLAIN_MODEL, text: { format: { schema } } });
      expect(agent.told.join()).toContain('Say "hi".');
      expect(JSON.stringify(agent.body.input)).toContain('data:image/png');
      expect(await agent.shell('pwd')).toContain(work);
      await agent.switch('ssh:h1');
      await agent.switch('local');
      expect([await canWrite(agent, work), await canWrite(agent, extra), await canWrite(agent, world.project)]).toEqual(
        [true, true, false],
      );
      return '{"ok":true}';
    },
    ...flags,
  );
  expect(stdout.trim().split('\n').map(JSON.parse).at(-1).type).toBe('turn.completed');
  expect(readFileSync(join(world.project, 'last.txt'), 'utf8')).toBe('{"ok":true}');
});

test('permission flags hold for a resumed thread too', async () => {
  const world = await newWorld();
  const writes = (folder, expected) => async (agent) => expect(await canWrite(agent, folder)).toBe(expected);
  const first = await world.exec(writes(world.project, true));
  await world.resume(first, writes(world.project, false), '-s', 'read-only');
  await world.resume(first, writes(world.home, true), '--dangerously-bypass-approvals-and-sandbox');
  await world.resume(first, writes(world.project, false), '-c', 'sandbox_mode=read-only');
});

test('a profile applies, and its secrets stay off command lines', async () => {
  const world = await newWorld();
  const profile =
    'developer_instructions = "From the profile."\r\n[shell_environment_policy.set]\r\nKEY = "hunter2"\r\n';
  writeFileSync(join(world.home, '.codex/work.config.toml'), profile);
  await world.exec(
    async (agent) => {
      expect(agent.told.join()).toContain('From the profile.');
      expect(await agent.shell('echo "[$KEY] [$ENVHOP_TOKEN]"')).toContain('[hunter2] []');
      expect(JSON.stringify(world.processes())).not.toContain('hunter2');
    },
    ...['-p', 'work'],
  );
});

test('resume --last picks by folder, starts afresh with nothing to resume, and skips ephemeral runs', async () => {
  const world = await newWorld();
  const last = async (...flags) => (await world.codex(['exec', 'resume', '--last', ...flags], async () => {})).thread;
  const here = await last();
  await world.exec(async () => {}, '--ephemeral');
  const elsewhere = await world.exec(async () => {}, '-C', folderIn(world, 'other'));
  expect(await last('--all', '-C', join(world.home, 'other'))).toBe(elsewhere.thread);
  expect(await last()).toBe(here);
});

test('the prompt may come on stdin, and --trust saves the trust that the person asks for', async () => {
  const world = await newWorld();
  const folder = folderIn(world, 'new.project');
  const { prompt } = world.model.turn(async (agent) => `Wrote: ${await canWrite(agent, folder)}`);
  const { stdout } = await world.envhop(['codex', 'exec', '--trust', '-C', folder, '-'], { input: prompt });
  expect(stdout).toBe('Wrote: true\n');
  const config = readFileSync(join(world.home, '.codex/config.toml'), 'utf8');
  expect(config).toContain(`"${folder}"`);
  expect(config).toContain(`"${world.project}"`);
});

test.for([
  [['--worktree'], '--worktree cannot be used with envhop'],
  [['exec', 'resume', 'nameless', 'x'], 'No session here is named "nameless"'],
  [['exec', '--no-such-flag', 'x', 'y'], "unexpected argument '--no-such-flag'"],
  [['--allow'], '--allow needs a value'],
])('%j is refused by name', async ([args, message]) => {
  const { code, stderr } = await (await newWorld()).envhop(['codex', ...args]);
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining(message)]);
});

test("a newer Codex's flag keeps its value, and its new command is no prompt", async () => {
  const world = await newWorld();
  // Real Codex, in which --color is called --hue and `features` is called `traits`.
  const rename = 'case $arg in --hue) arg=--color ;; traits) arg=features ;; esac';
  const bin = folderIn(world, 'bin');
  const script = `for arg; do shift; ${rename}; set -- "$@" "$arg"; done; exec ${lab.dir}/bin/codex "$@"`;
  writeScript(join(bin, 'codex'), script);
  const options = { env: { PATH: `${bin}:${lab.path}` } };
  expect((await world.codex(['exec', '--hue', 'always'], async () => {}, options)).stderr).toContain('\x1b[');
  const { stdout, stderr } = await world.envhop(['codex', 'traits', 'list'], options);
  expect(stdout).toMatch(/^hooks /m);
  expect(stderr).toContain('envhop: `codex traits` is new to envhop, so it runs locally');
});

test('commands without a conversation go straight to Codex', async () => {
  const world = await newWorld({ tables: '[mcp_servers.mine]\ncommand = "true"' });
  expect((await world.envhop(['codex', 'mcp', 'list'])).stdout).toContain('mine');
  expect((await world.envhop(['codex', '--version'])).stdout).toMatch(/^codex-cli \d/);
});

test('the TUI takes --add-dir, -C, and permissions at resume, by name and from the picker', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const extra = folderIn(world, 'extra');
  let tui = await openTui(world, [...ALLOW_ALL, '-C', world.project, '--add-dir', extra, '--disable', 'hooks']);
  await tui.turn(async (agent) => {
    expect(await canWrite(agent, extra)).toBe(true);
    await agent.switch('ssh:h1');
    expect(await agent.shell(WHERE)).toContain('at:h1');
    await agent.switch('local');
  });
  await tui.type('/rename nightly');
  await tui.sees(/· nightly/);
  await tui.quit();
  const { thread } = tui;
  await world.exec(async () => {}, '-C', extra);

  tui = await openTui(world, ['resume', '-s', 'read-only'], { ready: /nightly/ });
  tui.press('Enter');
  await tui.sees(/\? for shortcuts/);
  await tui.turn(async (agent) => expect(await canWrite(agent, world.project)).toBe(false));
  await tui.quit();
  expect(tui.thread).toBe(thread);
  expect(existsSync(join(world.project, 'x'))).toBe(false);
  expect((await world.resume({ thread: 'nightly' }, async () => {})).thread).toBe(thread);
});
