import { constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newFolder, onHost } from '../support/hosts.js';

const { O_CREAT, O_WRONLY } = constants;

/** Starts one scripted turn in h1, where Claude Code finds its managed settings in a folder of the test's. */
async function underPolicy(context, policy) {
  needs(context, 'root');
  const world = await newClaudeWorld();
  const [folder, etc, cwd] = [join(world.home, 'policy'), join(world.home, 'etc'), await newFolder('h1')];
  for (const made of [join(folder, 'managed-settings.d'), join(etc, 'claude-code')])
    mkdirSync(made, { recursive: true });
  // Written over in place, so that no reader finds the file empty.
  const setPolicy = (settings, file = 'managed-settings.json') =>
    writeFileSync(join(folder, file), JSON.stringify(settings).padEnd(200), { flag: O_WRONLY | O_CREAT });
  setPolicy(policy);
  const mounts = `mount -t overlay overlay -o lowerdir=${etc}:/etc /etc && mount --bind ${folder} /etc/claude-code`;
  const flags = [
    '--target',
    'ssh:h1',
    '--target-cwd',
    cwd,
    '--permission-mode=manual',
    '--allowedTools=mcp__envhop,Bash',
  ];
  const command = ['unshare', '--mount', 'sh', '-c', `${mounts} && exec "$@"`, 'sh', 'envhop', 'claude', ...flags];
  const run = (script) => world.start([...command, '-p', world.model.turn(script).prompt]).result;
  return { world, cwd, command, setPolicy, run, ranLocally: () => existsSync(join(world.project, 'ran')) };
}

test.for(['allowManagedHooksOnly', 'disableAllHooks'])('it does not start under a managed %s', async (key, context) => {
  const { run, ranLocally } = await underPolicy(context, { [key]: true });
  expect(await run((agent) => agent.bash('touch ran'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`/etc/claude-code/managed-settings.json sets ${key}`),
  });
  expect(ranLocally()).toBe(false);
});

test('a managed deny holds in a target, and a policy that drops hooks later ends the conversation', async (context) => {
  const { world, cwd, run, setPolicy } = await underPolicy(context, { permissions: { deny: ['Bash(touch a)'] } });
  setPolicy({ permissions: { deny: ['Bash(touch b)'] } }, 'managed-settings.d/10-more.json');
  // The check of the new policy is slow, so a second one is under way when the first fails.
  const delay = '[ "$1" != --version ] || ! grep -q HooksOnly /etc/claude-code/*.json || sleep 4 >/dev/null 2>&1';
  writeScript(join(world.home, 'claude'), `${delay}\nPATH=${world.env.PATH} exec claude "$@"`);
  world.env.PATH = `${world.home}:${world.env.PATH}`;
  const result = await run(async (agent) => {
    for (const name of ['a', 'b', 'c']) await agent.exec(`touch ${name}`);
    // Claude Code begins to watch the file some time after its start.
    const timer = setInterval(setPolicy, 3000, { allowManagedHooksOnly: true });
    await new Promise((resolve) => context.onTestFinished(() => resolve(clearInterval(timer))));
  });
  world.rethrow();
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('sets allowManagedHooksOnly') });
  expect(await onHost('h1', `ls ${cwd}`)).toBe('c');
});

test.for([
  ['2.1.112', 'Claude Code 2.1.112 is too old'],
  ['2.1.327', 'Update it to 2.1.328 or later'],
  ['2.10.0', "does not run envhop's hooks"],
])('it does not start a Claude Code %s that runs no hook', async ([version, reason]) => {
  const world = await newClaudeWorld();
  const program = `#!/bin/sh\ncase "$*" in *Hello*) touch started ;; esac; echo '${version} (Claude Code)'\n`;
  writeFileSync(join(world.home, 'claude'), program, { mode: 0o755 });
  const result = await world.envhop(['claude', '-p', 'Hello'], { env: { PATH: `${world.home}:${world.env.PATH}` } });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  expect(existsSync(join(world.project, 'started'))).toBe(false);
});
