// `env_jobs`, `env_exec`, and what becomes of running commands at an exit and after a resume.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { freePort } from '../forward/support.js';
import { newFolder, newWire, onHost, WHERE } from '../support/hosts.js';
import { newMarker, sleepers } from '../support/jobs.js';
import { newMcp } from '../support/mcp.js';
import { loggedCommands } from '../support/settings.js';
import { newPerson, newWorld } from '../support/world.js';
import { chooseAtExit, idIn, jobsOf, untilFile } from './jobs-support.js';

test('a job is waited for by its output, its port and its exit, and a later run is told what became of it', async () => {
  const [person, cwd, wire] = [newPerson(), await newFolder('h1'), await newWire('h1')];
  const [as, marker, port] = [{ thread: 'a' }, newMarker(), await freePort()];
  let mcp = await newMcp({ person });
  const jobs = (input, more = as) => mcp.ok('env_jobs', input, more);
  const at = `[${wire.id}]`;
  expect(await jobs({})).toBe('[local] This conversation has no job running.');
  expect(await mcp.fails('env_jobs', { cmd: 'touch free' }, as)).toContain('needs a grant');
  await mcp.ok('env_switch', { target: wire.id, cwd, setup: 'export MINE=set' }, as);

  const steps = `echo $MINE; ${untilFile('one')}; printf '\\33[1mre\\33[0mady\\n'; ${untilFile('two')}; seq 9000; exit 3`;
  const started = await jobs({ cmd: steps, until: 'set' });
  const job = idIn(started);
  expect(started).toBe(`${at} running, job ${job}. Saw "set".\nset\n`);
  expect(await jobs({ job, until: 'set', wait_s: 0 })).toMatch(/Has not seen "set".\n.*last line was: set\]$/);
  const waiting = jobs({ job, until: 'ready' });
  await onHost('h1', `touch ${cwd}/one`);
  expect(await waiting).toBe(`${at} running, job ${job}. Saw "ready".\nready\n`);
  wire.cut();

  const listen = `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:${port}", Listen => 9); sleep'`;
  await expect.poll(async () => (await mcp.call('env_jobs', { job }, as)).isError).toBe(false);
  const serving = await jobs({ cmd: listen, port });
  expect(serving).toContain(`Saw port ${port}.`);
  expect(await mcp.fails('env_jobs', { cmd: listen, port }, as)).toContain(`something listens on port ${port}`);
  expect(await jobs({ job: idIn(serving), end: true })).toMatch(/\] exit 143, job/);
  await mcp.ok('exec_command', { cmd: `sleep ${marker}; :`, detach: true, yield_time_ms: 0 }, as);
  await mcp.close();

  await onHost('h1', `touch ${cwd}/two`);
  await expect.poll(async () => (await person.envhop(['jobs'])).stdout).toMatch(new RegExp(`${job} .* exit 3`));
  mcp = await newMcp({ person });
  const [, recap, ...lines] = (await mcp.run('true', {}, as)).split('\n');
  expect(recap).toBe('Your earlier jobs, which env_jobs can follow:');
  expect(lines).toEqual([
    expect.stringMatching(new RegExp(`${job} in ${wire.id}, .*: exit 3. Last line: "9000"$`)),
    expect.stringContaining(`\`sleep ${marker}; :\`: running. No output.`),
  ]);
  expect(await mcp.run('true', {}, as)).toBe(`${at} exit 0`);
  expect(await jobs({ job })).toMatch(/^\S+ exit 3, job \w+\n\[Earlier output is left out.*\n\d{4}\n[\d\n]*9000\n$/);

  const [sleeper] = lines[1].trim().split(' ');
  const [other, there] = [{ thread: 'b' }, { environment_id: wire.id }];
  expect(await jobs(there, other)).toMatch(new RegExp(`no job running.\nOther jobs here:[^]*${sleeper}`));
  expect(await mcp.fails('env_jobs', { ...there, job: sleeper, end: true }, other)).toContain('Another conversation');
  expect(sleepers(marker)).toBe(1);
  await jobs({ job: sleeper, end: true });
  expect(sleepers(marker)).toBe(0);
  expect(await loggedCommands(person)).toContain(`${wire.id} end job ${sleeper}: exit 143, job ${sleeper}`);
});

test("under Codex, env_exec and env_jobs keep the sandbox, the grants and the person's rules and hooks", async () => {
  const hook = `[[hooks.PreToolUse]]\nmatcher = "^Bash$"
hooks = [{ type = "command", command = "if grep -q vetoed; then echo not that >&2; exit 2; fi" }]`;
  const world = await newWorld({ tables: hook });
  mkdirSync(join(world.home, '.codex/rules'));
  writeFileSync(join(world.home, '.codex/rules/a.rules'), 'prefix_rule(pattern=["mkdir"], decision="forbidden")\n');
  const [cwd, outside, marker] = [await newFolder('h1'), await newFolder('h1'), newMarker()];
  const flags = ['--allow', 'ssh:h1', 'exec', '--dangerously-bypass-hook-trust'];
  let job;
  const { thread } = await world.codex(flags, async (agent) => {
    const jobs = jobsOf(agent);
    const exec = (id, cmd, more) => agent.call(envhopCall('env_exec', { environment_id: id, cmd, ...more }));
    await agent.switch('ssh:h1', { cwd });
    expect(await exec('local', `${WHERE}; touch made`)).toMatch(/\[local\] exit 0\nat:local\n$/);
    expect(await exec('local', 'touch made', { workdir: world.home })).toMatch(/exit 1\n.*\n\[It ran in the sandbox/);
    const ownScript = '"/var/tmp/${ENVHOP_JOB%%/*}/enter"';
    expect(await exec('local', `[ -f ${ownScript} ] && [ ! -w ${ownScript} ]`)).toContain('[local] exit 0');
    expect(await exec('ssh:h2', 'true')).toContain('needs a grant');
    expect(await exec('local', 'true && mkdir a')).toContain('a Codex rule forbids `mkdir a`');
    expect(await jobs({ cmd: 'mkdir a' })).toContain('a Codex rule forbids `mkdir a`');
    expect(await jobs({ cmd: 'touch vetoed' })).toContain('not that');
    expect(await jobs({ cmd: 'true', justification: 'why not' })).toContain('nobody can be asked');
    const cmd = `touch ${cwd}/inside outside; echo waiting; sleep ${marker}; :`;
    job = idIn(await jobs({ cmd, workdir: outside, until: 'waiting' }));
    expect(await agent.shell(WHERE)).toContain('at:h1');
  });
  expect(existsSync(join(world.project, 'made'))).toBe(true);
  expect(await onHost('h1', `ls ${cwd}; ls ${outside}`)).toBe('inside');
  await expect.poll(() => sleepers(marker)).toBe(1);
  await world.codex([...flags, 'resume', thread], async (agent) => {
    expect(agent.told.join('\n')).toMatch(new RegExp(`${job} in ssh:h1, .*: running. Last line: "waiting"`));
    expect(await jobsOf(agent)({ job, end: true })).toContain(`[ssh:h1] exit 143, job ${job}`);
  });
  expect(sleepers(marker)).toBe(0);
  expect(await loggedCommands(world)).toContain(`local ${WHERE}; touch made: exit 0`);
});

test("at the exit of the TUI the person chooses which commands of Codex's runtime go on", (context) =>
  chooseAtExit(context, { runtime: 'codex', bytes: 10 }));
