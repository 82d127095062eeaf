// `setup`, and the settings for a target, under each agent.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder, onHost, unique } from '../support/hosts.js';
import { newMarker, sleepers } from '../support/jobs.js';
import { newMcp } from '../support/mcp.js';
import { loggedCommands, writeSettings } from '../support/settings.js';
import { ALLOW_ALL, FULL_ACCESS, newPerson, newWorld } from '../support/world.js';
import { idIn, jobsOf } from './jobs-support.js';

/** Prints the value in two parts, with a pause between. */
const USE_TOKEN = 'printf %s "${TOKEN%-*}"; sleep 0.3; echo "-${TOKEN#*-}"; echo "$TOKEN" >token';

/** The arguments of all processes, once `sleep MARKER` is among them. The lab's hosts are on this machine. */
async function argumentsWith(marker) {
  await expect.poll(() => sleepers(marker)).toBe(1);
  return execFileSync('/bin/ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8', maxBuffer: 1 << 28 });
}

async function withSettings(person) {
  const [cwd, token] = [await newFolder('h1'), unique('secret')];
  person.env.TOKEN = token;
  writeSettings(
    person,
    `[targets."ssh:h1"]\ncwd = "${cwd}"\nsetup = "export THEIRS=yes"\npass_env = ["TOKEN"]
[targets."ssh:h*"]\nsetup = "export THEIRS=other"\npass_env = ["UNSET_HERE"]`,
  );
  return { cwd, token, stars: '*'.repeat(token.length) };
}

test('under MCP, settings and a setup hold for their thread and target, and again after a restart', async () => {
  const person = newPerson();
  const { cwd, token, stars } = await withSettings(person);
  const [a, b] = ['a', 'b'].map((thread) => ({ thread }));
  const show = 'echo $THEIRS ${MINE-none} ${TOKEN:+token}';
  const mcp = await newMcp({ person });
  const setup = 'echo x >>ran; export MINE=$THEIRS-too';
  const switched = await mcp.ok('env_switch', { target: 'ssh:h1', setup }, a);
  expect(switched).toContain(`Folder ${cwd},`);
  expect(switched).toContain('pass_env names UNSET_HERE, not set');
  expect(await mcp.output(show, {}, a)).toBe('yes yes-too token');
  expect(await mcp.output(show, { environment_id: 'ssh:h1' }, b)).toBe('yes none token');
  expect(await mcp.output(show, { environment_id: 'ssh:h2' }, a)).toBe('other none');
  expect(await mcp.output(USE_TOKEN, {}, a)).toBe(stars);
  const marker = newMarker();
  await mcp.ok('exec_command', { cmd: `sleep ${marker}; :`, yield_time_ms: 0 }, a);
  expect(await argumentsWith(marker)).not.toContain(token);
  expect(await mcp.output('echo $TOKEN $MINE', { tty: true }, a)).toBe(`${stars} yes-too`);
  expect(await mcp.ok('read_file', { path: 'token' }, a)).toContain(token);

  const failed = await mcp.call('env_switch', { target: 'ssh:h2', setup: '. ./missing' }, a);
  expect(failed.text).toMatch(
    /^\[ssh:h1\] The setup `\. \.\/missing` failed in ssh:h2: it ended with 1.\n.*No such file/,
  );
  expect((await mcp.call('env_switch', { target: 'local', setup: 'touch free' }, a)).text).toContain('needs a grant');
  await mcp.ok('env_switch', { target: 'ssh:h1', setup: 'export PATH=/nowhere' }, b);
  expect(await mcp.ok('search', { pattern: '^x$' }, b)).toContain('ran:1:x');
  await mcp.close();

  expect(await (await newMcp({ person })).output(`${show}; cat ran`, {}, a)).toBe('yes yes-too token\nx\nx');
  const setups = (await loggedCommands(person)).filter((line) => line.includes('MINE=$THEIRS'));
  expect(setups).toEqual(Array(2).fill('ssh:h1 setup: echo […] >>ran; export MINE=$THEIRS-too: exit 0'));
  expect((await person.shell('grep -r "$TOKEN" "$ENVHOP_HOME"')).code).toBe(1);
});

test("the person's setup that fails keeps nobody out, and gets another try at the next switch", async () => {
  const [person, cwd] = [newPerson(), await newFolder('h1')];
  writeSettings(person, `[targets."ssh:h1"]\ncwd = "${cwd}"\nsetup = ". ./activate"`);
  const mcp = await newMcp({ person, flags: ['--target', 'ssh:h1'] });
  expect((await mcp.call('exec_command', { cmd: 'touch ran' })).text).toMatch(/Nothing ran.*`\. \.\/activate` failed/);
  expect(await mcp.ok('env_switch', { target: 'ssh:h1' })).toContain("Commands run without the person's setup.");
  expect(await mcp.output('echo export A=made >activate; ls')).toBe('activate');
  await mcp.ok('env_switch', { target: 'ssh:h1' });
  expect(await mcp.output('echo $A')).toBe('made');
});

test.for([
  ['codex', ''],
  ['shell', FULL_ACCESS],
])("under Codex's %s runtime they hold in the sandbox that applies, and after a resume", async ([runtime, top]) => {
  const world = await newWorld({ top });
  const { cwd, token, stars } = await withSettings(world);
  mkdirSync(join(world.home, '.codex/rules'));
  writeFileSync(join(world.home, '.codex/rules/a.rules'), 'prefix_rule(pattern=["mkdir"], decision="forbidden")\n');
  const outside = unique('outside');
  const first = await world.exec(async (agent) => {
    const setup = `echo x >>ran; touch ~/${outside}; export MINE=$THEIRS-too`;
    expect(await agent.switch('ssh:h1', { setup: 'true && mkdir made' })).toContain(
      'a Codex rule forbids `mkdir made`',
    );
    expect(await agent.switch('local', { setup })).toContain('A setup is for other targets');
    expect(await agent.switch('ssh:h1', { setup })).toContain(`Runtime: ${runtime}`);
    expect(await agent.shell(`echo $MINE; ${USE_TOKEN}`)).toContain(`\nyes-too\n${stars}\n`);
    const marker = newMarker();
    await agent.shell(`sleep ${marker}; :`, { yield_time_ms: 250 });
    const inJob = newMarker();
    const job = await jobsOf(agent)({ cmd: `echo $MINE $TOKEN end; sleep ${inJob}; :`, until: 'end' });
    expect(job).toContain(`\nyes-too ${stars} end`);
    await argumentsWith(marker);
    expect(await argumentsWith(inJob)).not.toContain(token);
    await jobsOf(agent)({ job: idIn(job), end: true });
    expect(await agent.shell('printf secr')).toMatch(/\nsecr$/);
    await agent.patch(`*** Begin Patch\n*** Update File: token\n@@\n+more\n*** End Patch`);
  });
  await world.resume(first, async (agent) => {
    expect(await agent.shell('echo $MINE; cat ran')).toMatch(/\nyes-too\nx\nx\n$/);
  });
  expect(await onHost('h1', `cat ${cwd}/token`)).toBe(`${token}\nmore`);
  expect(await onHost('h1', `ls ~ | grep -c ${outside} || :`)).toBe(runtime === 'codex' ? '0' : '1');
});

test('under Claude Code a setup obeys the mode and the rules for Bash, also when a resume runs it again', async () => {
  const world = await newClaudeWorld({ settings: { permissions: { deny: ['Bash(mkdir:*)'] } } });
  const cwd = await newFolder('h1');
  const allowing = (...rules) => [...ALLOW_ALL, '--permission-mode', 'manual', `--allowedTools=${rules}`];
  const { thread } = await world.claude(allowing('Bash(export:*)', 'Bash(printenv:*)'), async (agent) => {
    expect(await agent.switch('ssh:h1', { cwd, setup: 'mkdir made' })).toContain('a permission rule denies this');
    await agent.switch('ssh:h1', { cwd, setup: 'touch unasked' });
    await agent.switch('ssh:h1', { cwd, setup: "export 'MINE=yes'" });
    expect(await agent.exec('printenv MINE')).toBe('[ssh:h1] exit 0\nyes\n');
  });
  expect(await onHost('h1', `ls ${cwd}`)).toBe('');
  await world.claude([...allowing('Bash(printenv:*)'), '--resume', thread], async (agent) => {
    expect(await agent.exec('printenv MINE')).toMatch(/Nothing ran.*needs approval/);
    expect(await agent.exec('printenv MINE')).toBe('[ssh:h1] exit 1');
  });
});
