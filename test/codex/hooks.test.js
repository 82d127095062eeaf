import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { writeScript } from '../../lab/programs.js';
import { AppServer } from '../../src/agents/codex/app-server.ts';
import { introduce } from '../../src/agents/codex/launch/capabilities.ts';
import { needs, newFolder, onHost, WHERE } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';

/** A user with command hooks, which they have trusted as Codex's own dialog would. */
async function worldWithHooks(hooks, { features, state = () => '' } = {}) {
  const world = await newWorld({ top: FULL_ACCESS });
  const groups = Object.entries(hooks).map(([event, handlers]) => [
    event,
    handlers.map((handler) => ({ hooks: [{ type: 'command', ...handler }] })),
  ]);
  writeFileSync(join(world.home, '.codex/hooks.json'), JSON.stringify({ hooks: Object.fromEntries(groups) }));
  const server = new AppServer({ program: 'codex', args: [], cwd: world.project, env: world.env });
  await introduce(server);
  const listed = await server.listHooks(world.project);
  await server.stop();
  const trust = listed.map(
    (hook) => `[hooks.state."${hook.key}"]\ntrusted_hash = "${hook.currentHash}"\n${state(hook)}`,
  );
  world.configure({ features, tables: trust.join('\n') });
  const file = join(world.project, 'hook.log');
  return { ...world, log: () => (existsSync(file) ? readFileSync(file, 'utf8') : '') };
}

const LOGS = { PreToolUse: [{ command: 'echo ran >>hook.log' }] };

async function isGuarded(agent) {
  const [, refusal] = await agent.step(envhopCall('env_switch', { target: 'local' }), agent.shellCall(WHERE));
  expect(refusal).toContain('same step as a switch');
  expect(await agent.shell(WHERE)).toContain('at:local');
}

test("the user's command hooks keep running, once per call, in a folder that only the target has", async (context) => {
  // Without namespaces, the hosts share this machine's folders.
  needs(context, 'root');
  const world = await worldWithHooks({
    PreToolUse: [
      { command: 'e=$(cat); echo "$e" >>hook.log; case $e in *forbidden*) echo "Not that." >&2; exit 2;; esac' },
      { command: 'echo "$FROM_PROFILE $(own-tool)" >shell.log' },
    ],
    PostToolUse: [{ command: 'echo later', async: true }],
  });
  const bin = join(world.home, 'tools');
  mkdirSync(bin);
  writeScript(join(bin, 'own-tool'), 'echo found');
  writeFileSync(join(world.home, '.profile'), 'export FROM_PROFILE=login PATH=/usr/bin:/bin\n');
  Object.assign(world.env, { SHELL: '/bin/sh', PATH: `${bin}:${world.env.PATH}` });
  const cwd = await newFolder('h1');
  const first = await world.exec(async (agent) => {
    await agent.shell('echo call-1');
    expect(await agent.switch('ssh:h1', { cwd })).toMatch(
      /Warning: These hooks cannot start .*: PostToolUse `echo later`\./,
    );
    await agent.shell('echo call-2');
  });
  expect(first.stderr).toContain('PostToolUse `echo later`');
  await world.resume(first, async (agent) => {
    await agent.shell('echo call-3');
    expect(await agent.shell('touch forbidden')).toContain('Not that');
  });
  expect(world.log().match(/call-\d/g)).toEqual(['call-1', 'call-2', 'call-3']);
  // There they have their login files, and the PATH that they have locally.
  expect(readFileSync(join(world.project, 'shell.log'), 'utf8')).toBe('login found\n');
  expect(await onHost('h1', `ls ${cwd}`)).toBe('');
});

test.for([
  ['in the config', { features: 'hooks = false' }, []],
  ['by flag', {}, ['--disable', 'hooks']],
  ['one by one', { state: () => 'enabled = false' }, []],
])("hooks that the user disabled %s stay off, and envhop's stay on", async ([, options, flags]) => {
  const world = await worldWithHooks(LOGS, options);
  await world.exec(isGuarded, ...flags);
  expect(world.log()).toBe('');
});

test('the same holds for --disable hooks in the TUI', async (context) => {
  needs(context, 'tmux');
  const world = await worldWithHooks(LOGS);
  await (await openTui(world, ['--disable', 'hooks'])).turn(isGuarded);
  expect(world.log()).toBe('');
  await world.exec(isGuarded);
  expect(world.log()).toContain('ran');
});

test('a call that envhop cannot record does not run', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  await world.exec(async (agent) => {
    // A file takes the place of envhop's folder for threads.
    mkdirSync(world.env.ENVHOP_HOME, { recursive: true });
    writeFileSync(join(world.env.ENVHOP_HOME, 'threads'), '');
    expect(await agent.shell('touch ran')).toContain('Cannot write');
  });
  expect(existsSync(join(world.project, 'ran'))).toBe(false);
});
