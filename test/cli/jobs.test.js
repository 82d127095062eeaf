import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inContainer, needs, newContainer, newWire, onHost } from '../support/hosts.js';
import { mcpIn, newMcp, sessionOf } from '../support/mcp.js';
import { newPerson } from '../support/world.js';

const listed = async (person, ...args) => JSON.parse((await person.envhop(['jobs', '--json', ...args])).stdout);

test('a clean end stops every job but the detached ones, which jobs then follows and ends', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1');
  const target = `ssh:h1>docker:${name}`;
  const mcp = await mcpIn(target);
  const { person } = mcp;
  const start = (cmd, more) => mcp.ok('exec_command', { cmd, yield_time_ms: 0, ...more });
  await start('sleep 1001');
  await start('echo one; until [ -e /go ]; do sleep .1; done; echo two; exit 4', { detach: true });
  await start('sleep 1003; :');
  await start('sleep 1004', { tty: true, detach: true });
  const idOf = async (words) => (await listed(person, target)).find(({ command }) => command.includes(words)).id;
  await person.envhop(['jobs', 'detach', await idOf('1003')]);
  await mcp.close();
  const sleepers = async () =>
    (await inContainer('h1', name, 'ps -o args')).match(/(?<=^sleep )100\d$/gm)?.sort() ?? [];
  await expect.poll(sleepers).toEqual(['1003', '1004']);
  expect((await person.envhop(['jobs'])).stdout).toMatch(new RegExp(`${target} +running, detached +\\S+Z +sleep 1004`));

  const following = person.envhop(['jobs', 'tail', '--follow', await idOf('echo one')]);
  await inContainer('h1', name, 'touch /go');
  expect(await following).toMatchObject({ code: 4, stdout: 'one\ntwo\n' });
  expect((await person.envhop(['jobs', 'end', await idOf('1003'), await idOf('1004')])).code).toBe(0);
  await expect.poll(sleepers).toEqual([]);
  expect((await person.envhop(['jobs', 'end', 'nothing'])).stderr).toContain('There is no job nothing');

  await onHost('h1', `docker rm --force ${name}`);
  expect(await person.envhop(['jobs'])).toMatchObject({ code: 1, stderr: expect.stringContaining('jobs forget') });
  await person.envhop(['jobs', 'forget', target]);
  expect((await person.envhop(['jobs'])).code).toBe(0);
});

test('a spool is bounded, and goes once it is stale', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1');
  const [person, target] = [newPerson(), `ssh:h1>docker:${name}`];
  const { stdout } = await person.envhop([
    'jobs',
    'run',
    target,
    '--',
    'sh',
    '-c',
    'head -c 99000000 /dev/zero; echo end',
  ]);
  await expect.poll(() => listed(person)).toMatchObject([{ id: stdout.trim(), target, exit: 0 }]);
  await expect
    .poll(async () => (await person.envhop(['jobs', 'tail', stdout.trim(), '--bytes', '4'])).stdout)
    .toBe('end\n');
  expect(Number.parseInt(await inContainer('h1', name, 'du -sm /tmp'), 10)).toBeLessThan(20);
  expect((await person.envhop(['clean', target])).stdout).toContain('nothing to clean');
  await inContainer('h1', name, 'find /tmp/envhop-jobs* -exec touch -h -t 202001010000 {} +');
  expect((await person.envhop(['clean', '--dry-run', target])).stdout).toContain('Would remove /tmp/envhop-jobs1-');
  expect([await listed(person), await inContainer('h1', name, 'ls /tmp | grep jobs || :')]).toEqual([[], '']);
});

test('a job whose dd is killed goes on, and is not said to have filled the disk', async (context) => {
  needs(context, 'docker');
  const mcp = await mcpIn(`ssh:h1>docker:${await newContainer('h1')}`);
  const killCopiers = 'until pidof dd >/dev/null; do sleep .1; done; sleep 1; kill -KILL $(pidof dd); sleep 1';
  expect(await mcp.run(`${killCopiers}; echo after`)).toMatch(/ exit 0\nafter\n$/);
});

test('over MCP, a frozen link ends the call as unknown, and the next goes on with no byte lost', async () => {
  const wire = await newWire('h1');
  const mcp = await mcpIn(wire.id);
  const there = (command) => onHost('h1', `cd ${mcp.cwd}; ${command}`);
  const cmd = 'echo ran >>once; echo before; until [ -e go ]; do sleep .05; done; seq 3; touch done; exit 5';
  const session_id = sessionOf(await mcp.ok('exec_command', { cmd, yield_time_ms: 1000 }));
  wire.setDown(true);
  wire.freeze();
  await there('touch go; until [ -e done ]; do sleep .05; done');
  expect(await mcp.fails('write_stdin', { session_id, yield_time_ms: 100 })).toMatch(
    /outcome is unknown.*do not repeat/,
  );
  expect((await mcp.person.envhop(['status'])).stdout).toContain('link lost');
  wire.setDown(false);
  expect(await mcp.ok('write_stdin', { session_id })).toMatch(/\] exit 5\n(before\n)?1\n2\n3\n$/);
  expect(await mcp.output('cat once')).toBe('ran');
});

test('a conversation that ends cleanly leaves no target to look in', async () => {
  const mcp = await newMcp();
  const wire = await newWire('h2');
  await mcp.run('true', { environment_id: wire.id });
  await mcp.quit();
  wire.setDown(true);
  expect(await mcp.person.envhop(['jobs'])).toMatchObject({ code: 0, stdout: 'No job is running.\n' });
});

test('a damaged entry of the register is named and stops nothing, and no part of a command is hidden', async () => {
  const person = newPerson();
  await person.envhop(['jobs', 'run', 'ssh:h1', '--', 'true', '\x1b]0;./deploy.sh;:\x07']);
  const damaged = join(person.env.ENVHOP_HOME, 'spools/envhop-jobs1-0.json');
  writeFileSync(damaged, '');
  expect(await person.envhop(['jobs', '--all', 'ssh:h1'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('␛]0;./deploy.sh;:␇'),
    stderr: expect.stringContaining(damaged),
  });
});

test('a running job has the forwarded ssh agent again when its link is back', async () => {
  const person = newPerson();
  const socket = join(person.project, 'agent');
  person.start(['ssh-agent', '-D', '-a', socket]);
  await expect.poll(() => existsSync(socket)).toBe(true);
  const wire = await newWire('h1', { options: ['ForwardAgent yes', `IdentityAgent ${socket}`] });
  const mcp = await mcpIn(wire.id, { person });
  const cmd = 'until [ -e go ]; do sleep 0.05; done; ssh-add -l';
  const session_id = sessionOf(await mcp.run(cmd, { yield_time_ms: 0 }));
  wire.cut();
  await mcp.ok('write_stdin', { session_id, yield_time_ms: 3000 });
  expect(await mcp.output('touch go; ssh-add -l')).toBe('The agent has no identities.');
  expect(await mcp.ok('write_stdin', { session_id })).toMatch(/\nThe agent has no identities.\n$/);
});
