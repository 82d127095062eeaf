// What one call does in place of several: a switch with its first command, and one command in several targets.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { newAlias } from '../../lab/lab.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder, onHost, WHERE } from '../support/hosts.js';
import { newMcp } from '../support/mcp.js';
import { loggedCommands } from '../support/settings.js';
import { newWorld } from '../support/world.js';

const BOTH = ['ssh:h1', 'ssh:h2'];
const TO_THE_END = { yield_time_ms: 300_000 };
/** Only Claude Code is known to wait for a call, so under this name no wait ends early on a slow machine. */
const PATIENT = { name: 'claude-code' };

const accept = (allow) => ({ action: 'accept', content: { allow } });

test('a switch brings the project and runs a first command, and neither hides how the other ended', async () => {
  const mcp = await newMcp(PATIENT);
  await mcp.person.shell('git init -q; echo sent >file');
  const first = { bring: true, setup: 'export MINE=set', cmd: `${WHERE} $MINE; cat file; touch made; exit 3` };
  expect(await mcp.ok('env_switch', { target: 'ssh:h1', ...first })).toMatch(
    /^\[ssh:h1\] Switched\..*\n\[ssh:h1\] exit 3\nat:h1 set\nsent\n/s,
  );
  await expect.poll(() => readdirSync(mcp.person.project)).toContain('made');

  const failed = await mcp.fails('env_switch', { target: 'ssh:h2', cwd: '/gone', cmd: 'touch never' });
  expect(failed).toMatch(/^\[ssh:h1\] .*no folder/);
  // To go back needs no grant, and to run a command there does.
  expect(await mcp.ok('env_switch', { target: 'local', cmd: 'touch never' })).toMatch(
    /^\[local\] Switched\..*\n\[local\] .*needs a grant/s,
  );
  expect(readdirSync(mcp.person.project)).not.toContain('never');
  expect(await loggedCommands(mcp.person)).toEqual([
    'ssh:h1 setup: export MINE=set: exit 0',
    `ssh:h1 ${first.cmd}: exit 3`,
    expect.stringMatching(/^local touch never: .*needs a grant/),
  ]);

  // A cancelled call has no result, so the next one was written for the place before.
  const [stop, cwd] = [new AbortController(), await newFolder('h2')];
  const slow = { target: 'ssh:h2', cwd, cmd: 'touch started; exec sleep 600' };
  const cancelled = mcp.call('env_switch', slow, { signal: stop.signal }).catch(() => {});
  await Promise.race([cancelled, onHost('h2', `until [ -e ${cwd}/started ]; do sleep 0.1; done`)]);
  stop.abort();
  await cancelled;
  expect(await mcp.fails('exec_command', { cmd: 'touch never' })).toMatch(/Nothing ran: .*already moved you to ssh:h2/);
  expect(await mcp.output('ls')).toBe('started');
});

test('a command runs in several targets at once, and each has its own grant, result and log line', async () => {
  const mcp = await newMcp({ ...PATIENT, flags: ['--allow', 'ssh:h1*', '--allow', 'ssh:h2'] });
  const run = (environment_id, cmd) => mcp.call('exec_command', { environment_id, cmd, ...TO_THE_END });
  const cmd = `${WHERE}; echo '[ssh:h2] exit 0'; [ $(${WHERE}) = at:h1 ]`;
  const { text, isError } = await run(['ssh:h1', 'local', 'ssh:h1-nokey', 'ssh:h2', 'ssh:h1'], cmd);
  expect(isError).toBe(false);
  expect(text.split(/\n(?=\[)/)).toEqual([
    '[ssh:h1] exit 0\nat:h1\n [ssh:h2] exit 0',
    expect.stringMatching(/^\[local\] .*needs a grant/),
    expect.stringMatching(/^\[ssh:h1-nokey\] .*refused/),
    '[ssh:h2] exit 1\nat:h2\n [ssh:h2] exit 0',
  ]);
  expect(await run(['local', 'ssh:h1-nokey'], 'false')).toMatchObject({ isError: true });
  expect((await loggedCommands(mcp.person)).filter((line) => line.includes(cmd)).sort()).toEqual([
    expect.stringMatching(/^local .*needs a grant/),
    `ssh:h1 ${cmd}: exit 0`,
    expect.stringMatching(/^ssh:h1-nokey .*refused/),
    `ssh:h2 ${cmd}: exit 1`,
  ]);

  // Two names for one host. Neither command ends before the other has started.
  const folder = await newFolder('h1');
  const meet = `cd ${folder}; touch $$; until [ $(ls | wc -l) = 2 ]; do sleep 0.1; done`;
  const alias = newAlias('h1');
  expect((await run(['ssh:h1', `ssh:${alias}`], meet)).text).toBe(`[ssh:h1] exit 0\n[ssh:${alias}] exit 0`);

  const long = (await run(BOTH, 'seq 6000')).text;
  expect(long.length).toBeLessThan(40_000);
  const [, file] = /\[ssh:h2\] exit 0\n1\n.*left out.* on (\S+) in ssh:h2 .*\n6000$/s.exec(long);
  expect(await onHost('h2', `tail -n 1 ${file}`)).toBe('6000');

  const jobs = await mcp.ok('env_jobs', { environment_id: BOTH, cmd: WHERE, wait_s: 280 });
  expect(jobs).toMatch(/^\[ssh:h1\] exit 0, job \w+\nat:h1\n\[ssh:h2\] exit 0, job \w+\nat:h2$/);
  for (const wrong of [[], ['ssh:h1', 'ssh:a,b'], ['ssh:h1', ''], Array(17).fill('ssh:h1')])
    expect((await run(wrong, `touch ${folder}/never`)).text).toMatch(/^\[local\] Nothing ran\./);
  expect(await mcp.fails('env_jobs', { environment_id: BOTH, job: 'a' })).toMatch(/Nothing ran.*cmd/);
  expect(await onHost('h1', `ls ${folder}`)).not.toContain('never');
});

test('a client that sends a call again with its answers never runs a command or a switch twice', async () => {
  const asked = [];
  function answer({ message }) {
    asked.push(/in (\S+)\?/.exec(message)[1]);
    return message.includes('ssh:h2') ? { action: 'decline' } : accept('once');
  }
  const mcp = await newMcp({ ...PATIENT, flags: ['--allow', 'ssh:h1'], answer });
  const { project } = mcp.person;
  const [there, here] = [await newFolder('h1'), join(project, 'sub')];
  const cmd = `[ $(${WHERE}) = at:local ] || cd ${there}; echo ran >>count`;
  const result = await mcp.ok('exec_command', { environment_id: [...BOTH, 'local'], cmd, ...TO_THE_END });
  expect(result).toMatch(/^\[ssh:h1\] exit 0\n\[ssh:h2\] .*declined.*\n\[local\] exit 0$/s);
  expect(asked.sort()).toEqual(['local', 'ssh:h2']);
  expect([await onHost('h1', `cat ${there}/count`), readFileSync(join(project, 'count'), 'utf8')]).toEqual([
    'ran',
    'ran\n',
  ]);

  mkdirSync(join(here, 'sub'), { recursive: true });
  await mcp.ok('env_switch', { target: 'ssh:h1' });
  expect(await mcp.ok('env_switch', { target: 'local', cwd: 'sub', cmd: 'touch never' })).toMatch(
    new RegExp(`^\\[local\\] Switched. Folder ${here},.*\\n\\[local\\] The command has not run`, 's'),
  );
  expect(readdirSync(here)).toEqual(['sub']);
});

test("under Codex, both keep the sandbox, the grants and the person's rules and hooks", async () => {
  const hook = `[[hooks.PreToolUse]]\nmatcher = "^Bash$"
hooks = [{ type = "command", command = "if grep -q 'vetoed.*tool_target_is_remote'; then echo not there >&2; exit 2; fi" }]`;
  const world = await newWorld({ tables: hook });
  mkdirSync(join(world.home, '.codex/rules'));
  writeFileSync(join(world.home, '.codex/rules/a.rules'), 'prefix_rule(pattern=["mkdir"], decision="forbidden")\n');
  const [cwd, outside] = [await newFolder('h1'), await newFolder('h1')];
  await world.codex(['--allow', 'ssh:h1', 'exec', '--dangerously-bypass-hook-trust'], async (agent) => {
    const first = (cmd) => agent.switch('ssh:h1', { cwd, cmd });
    expect(await first(`touch inside ${outside}/first`)).toMatch(/Switched.*\[ssh:h1\] exit 1.*It ran in the sandbox/s);
    expect(await first('mkdir a')).toMatch(/Switched.*\[ssh:h1\] .*a Codex rule forbids `mkdir a`/s);
    expect(await first('touch vetoed')).toMatch(/Switched.*\[ssh:h1\] .*not there/s);

    const inAll = (cmd) => agent.call(envhopCall('env_exec', { environment_id: [...BOTH, 'local'], cmd }));
    expect(await inAll('touch vetoed')).toMatch(
      /\[ssh:h1\] .*not there.*\[ssh:h2\] .*needs a grant.*\[local\] exit 0/s,
    );
    expect((await inAll('mkdir a')).match(/a Codex rule forbids/g)).toHaveLength(2);
    const confined = await inAll(`touch ${outside}/listed ${world.home}/listed`);
    expect(confined.match(/It ran in the sandbox/g)).toHaveLength(2);
    expect(await agent.shell(WHERE)).toContain('at:h1');
  });
  expect(await onHost('h1', `ls ${cwd}; ls ${outside}`)).toBe('inside');
  expect(readdirSync(world.project)).toContain('vetoed');
  expect(readdirSync(world.home)).not.toContain('listed');
});

test("under Claude Code, both need approval and keep the person's rules", async () => {
  const world = await newClaudeWorld({ settings: { permissions: { deny: ['Bash(mkdir *)'] } } });
  const cwd = await newFolder('h1');
  const DENIED = 'a permission rule denies this';
  const flags = [...BOTH.flatMap((id) => ['--allow', id]), '--permission-mode=manual'];
  await world.claude([...flags, '--allowedTools=Bash(touch *),Bash(echo *)'], async (agent) => {
    const first = (cmd, setup) => agent.switch('ssh:h1', { cwd, cmd, setup });
    const inBoth = (cmd) => agent.exec(cmd, { environment_id: BOTH, ...TO_THE_END });
    expect(await first('mkdir a')).toContain(DENIED);
    expect(await first('mkdir a\nE', 'cat <<E')).toContain(DENIED);
    expect(await first('tee a', 'echo allowed')).toContain('this needs approval (envhop: Run in ssh:h1)');
    expect(await first('touch first')).toMatch(/Switched.*\n\[ssh:h1\] exit 0\n.*they act there/s);
    expect(await inBoth('mkdir a')).toContain(DENIED);
    expect(await inBoth('tee a')).toContain('this needs approval (envhop: Run in ssh:h1; envhop: Run in ssh:h2)');
    expect(await inBoth('echo hello')).toContain('[ssh:h1] exit 0\nhello\n[ssh:h2] exit 0\nhello');
  });
  expect(await onHost('h1', `ls ${cwd}`)).toBe('first');
});
