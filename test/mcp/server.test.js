import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { describe, expect, test } from 'vitest';
import { dockerRun } from '../../lab/lab.js';
import { needs, newContainer, newFolder, onHost, WHERE } from '../support/hosts.js';
import { newMcp, sessionOf } from '../support/mcp.js';
import { newPerson } from '../support/world.js';

const accept = (allow) => ({ action: 'accept', content: { allow } });

test('the tool list is whole, annotated and within 1,800 tokens', async () => {
  const { tools } = await (await newMcp()).client.listTools();
  const reading = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
  const changing = tools.filter(({ annotations }) => annotations.destructiveHint).map(({ name }) => name);
  expect(reading).toEqual(['env_status', 'env_list', 'read_file', 'search', 'view_image']);
  expect(changing).toEqual([
    'env_switch',
    'env_jobs',
    'exec_command',
    'write_stdin',
    'write_file',
    'edit_file',
    'apply_patch',
    'copy',
  ]);
  expect(tools).toHaveLength(15);
  const one = { type: 'string' };
  const oneOrMore = { anyOf: [one, { type: 'array', items: one }] };
  for (const { name, inputSchema } of tools.slice(4))
    expect(inputSchema.properties.environment_id).toEqual(/^(env_jobs|exec_command)$/.test(name) ? oneOrMore : one);
  expect(encode(JSON.stringify(tools)).length).toBeLessThanOrEqual(1800);
});

test('a switch holds, environment_id is for one call, and a failure changes nothing', async () => {
  const mcp = await newMcp();
  const cwd = await newFolder('h1');
  expect(await mcp.ok('env_status')).toContain(`[local] Folder ${mcp.person.project}`);
  expect(await mcp.ok('env_switch', { target: 'ssh', host: 'h1', cwd })).toMatch(
    /^\[ssh:h1\] Switched. Folder .*shell.*OS.*user/,
  );
  expect(await mcp.run(WHERE, { environment_id: 'ssh:h2', workdir: null })).toBe('[ssh:h2] exit 0\nat:h2\n');
  expect(await mcp.fails('env_switch', { target: 'ssh:h2', cwd: '/gone' })).toMatch(/^\[ssh:h1\] .*no folder/);
  expect(await mcp.fails('exec_command', { cmd: WHERE, environment: 'ssh:h2' })).toMatch(/^\[ssh:h1\] .*"environment"/);
  expect(await mcp.fails('exec_command', { cmd: WHERE, environment_id: 'ssh:a,b' })).toMatch(/^\[ssh:h1\] /);
  expect(await mcp.fails('exec_command', { cmd: WHERE, environment_id: 'ssh:h1-nokey' })).toMatch(
    /^\[ssh:h1-nokey\] .*refused/,
  );
  expect(await mcp.output(`${WHERE}; pwd`)).toBe(`at:h1\n${cwd}`);
  await mcp.ok('env_switch', { target: 'local' });
  expect(await mcp.output('pwd', { environment_id: 'ssh:h1' })).toBe(cwd);
  expect(await mcp.ok('env_list')).toMatch(/local \(you\)\n {2}ssh:h1\n[\s\S]*SSH hosts/);
});

test("Gemini CLI's own argument is accepted, and any other that is unknown is refused", async () => {
  const mcp = await newMcp();
  const gemini = { wait_for_previous: true };
  expect(await mcp.ok('env_switch', { target: 'ssh:h1', ...gemini })).toContain('[ssh:h1] Switched');
  expect(await mcp.output(WHERE, gemini)).toBe('at:h1');
  expect(await mcp.ok('read_file', { path: '/etc/passwd', ...gemini })).toContain('root');
  for (const key of ['enviroment_id', 'host'])
    expect(await mcp.fails('exec_command', { cmd: WHERE, [key]: 'h2', ...gemini })).toMatch(`key: "${key}"`);
});

test('a command is in the log once it has started, even if envhop is killed', async () => {
  const mcp = await newMcp();
  const cwd = await newFolder('h1');
  await mcp.ok('env_switch', { target: 'ssh:h1', cwd });
  const cmd = 'touch started; while [ -e started ]; do sleep 0.2; done';
  const running = mcp.run(cmd);
  await expect.poll(() => onHost('h1', `ls ${cwd}`)).toBe('started');
  process.kill(mcp.pid, 'SIGKILL');
  await expect(running).rejects.toThrow('closed');
  await onHost('h1', `rm ${cwd}/started`);
  const lines = (await mcp.person.envhop(['log', '--json'])).stdout.trim().split('\n').map(JSON.parse);
  expect(lines.slice(1)).toMatchObject([{ target: 'ssh:h1', action: 'command', detail: cmd, result: 'not ended yet' }]);
});

test('a one-time yes does not pass to a container that replaces the one it was for', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1');
  const target = `ssh:h1>docker:${name}`;
  const answers = [accept('once'), { action: 'decline' }];
  const mcp = await newMcp({ flags: [], answer: () => answers.shift() });
  await mcp.ok('env_switch', { target });
  await mcp.ok('env_switch', { target, cwd: '/tmp' });
  await onHost('h1', `docker rm --force ${name}; ${dockerRun(name)}`);
  await expect.poll(() => mcp.fails('exec_command', { cmd: WHERE })).toMatch(/was recreated/);
  expect(await mcp.fails('env_switch', { target })).toMatch(/said no/);
});

test('a call sent right behind a switch runs in the new target, or not at all', async () => {
  const mcp = await newMcp();
  await mcp.ok('env_switch', { target: 'ssh:h1' });
  const [, moved] = await Promise.all([mcp.ok('env_switch', { target: 'ssh:h2' }), mcp.run(WHERE)]);
  expect(moved).toBe('[ssh:h2] exit 0\nat:h2\n');
  const failing = mcp.fails('env_switch', { target: 'ssh:h1-nokey' });
  expect(await mcp.fails('exec_command', { cmd: WHERE })).toMatch(/Nothing ran/);
  await failing;
});

test('each thread has its own target, starts in its parent’s, and finds it again after a restart', async () => {
  const person = newPerson();
  const first = await newMcp({ person });
  await first.ok('env_switch', { target: 'ssh:h1', cwd: '/usr' }, { thread: 'a' });
  await first.ok('env_switch', { target: 'ssh:h2' }, { thread: '../b' });
  const meta = { 'x-codex-turn-metadata': { parent_thread_id: 'a' } };
  expect(await first.output(WHERE, {}, { thread: 'child', meta })).toBe('at:h1');
  expect(await first.ok('env_status')).toMatch(/^\[local\]/);
  await first.close();
  const second = await newMcp({ person });
  expect(await second.output(`${WHERE}; pwd`, {}, { thread: 'a' })).toBe('at:h1\n/usr');
  expect(await second.output(WHERE, {}, { thread: '../b' })).toBe('at:h2');
  expect(await second.output(WHERE, {}, { thread: 'child' })).toBe('at:h1');
});

test('a container that is removed or recreated fails by name, until the next switch', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1');
  const target = `ssh:h1>docker:${name}`;
  const mcp = await newMcp();
  await mcp.ok('env_switch', { target });
  const session_id = sessionOf(await mcp.run('sleep 600', { yield_time_ms: 0 }));
  await onHost('h1', `docker rm --force ${name}`);
  await expect
    .poll(() => mcp.fails('exec_command', { cmd: WHERE }))
    .toContain(`docker:${name}: there is no such container`);
  expect(await mcp.ok('env_status')).toMatch(/Not connected/);
  await onHost('h1', dockerRun(name));
  expect(await mcp.fails('exec_command', { cmd: WHERE })).toMatch(/was recreated/);
  expect(await mcp.fails('write_stdin', { session_id })).toMatch(/outcome is unknown/);
  await mcp.ok('env_switch', { target });
  expect(await mcp.output(WHERE)).toBe(`at:${name}`);
});

test('a client that cannot ask is told how to allow, and a grant or a denial holds at once', async () => {
  const mcp = await newMcp({ flags: [] });
  expect(await mcp.fails('env_switch', { target: 'ssh:h1' })).toContain("envhop allow 'ssh:h1'");
  await mcp.person.envhop(['allow', 'ssh:h1']);
  await mcp.ok('env_switch', { target: 'ssh:h1' });
  expect(await mcp.fails('read_file', { path: 'x', environment_id: 'ssh:h1>docker:app' })).toContain('needs a grant');
  expect(await mcp.fails('copy', { from: 'local:/etc/hosts', to: 'x' })).toContain("envhop allow 'local'");
  const session_id = sessionOf(await mcp.run('sleep 600', { yield_time_ms: 0 }));
  await mcp.person.envhop(['deny', 'ssh:h1']);
  expect(await mcp.fails('exec_command', { cmd: 'true' })).toMatch(/denied ssh:h1/);
  expect(await mcp.fails('write_stdin', { session_id })).toMatch(/denied ssh:h1/);
  await mcp.ok('env_switch', { target: 'local' });
});

describe.for([
  ['an older client', {}],
  ['a newer client', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('%s', ([, options]) => {
  test('puts the question to the person, whose answer holds for as long as they say', async () => {
    const asked = [];
    const answers = [
      { action: 'decline' },
      { action: 'cancel' },
      accept('once'),
      accept('for this session'),
      accept('always'),
    ];
    const answer = ({ message }) => answers[asked.push(message) - 1];
    const mcp = await newMcp({ flags: [], answer, ...options });
    expect(await mcp.fails('env_switch', { target: 'ssh:h1' })).toMatch(/said no/);
    expect(await mcp.fails('env_switch', { target: 'ssh:h1' })).toMatch(/envhop allow/);
    for (const target of ['ssh:h1', 'local', 'ssh:h1', 'local', 'ssh:h1', 'ssh:h2']) {
      await mcp.ok('env_switch', { target });
      if (target !== 'local') expect(await mcp.output(WHERE)).toBe(target.replace('ssh', 'at'));
    }
    expect(asked.map((message) => /ssh:h\d/.exec(message)[0])).toEqual([...Array(4).fill('ssh:h1'), 'ssh:h2']);
    const { stdout } = await mcp.person.envhop(['grants', '--json']);
    expect(JSON.parse(stdout)).toMatchObject([{ pattern: 'ssh:h2' }]);
  });
});

test('the person sees and moves a caller, and the log holds what it did but no contents', async () => {
  const mcp = await newMcp();
  const { envhop } = mcp.person;
  await mcp.ok('env_switch', { target: 'ssh:h1', cwd: await newFolder('h1') });
  await mcp.ok('write_file', { path: 'a', content: 'secret' });
  await mcp.run('echo secret >b; exit 2');
  await mcp.fails('apply_patch', { patch: '*** Begin Patch\n*** Update File: a\n-other secret\n*** End Patch' });
  expect(JSON.parse((await envhop(['status', '--json'])).stdout)).toMatchObject([
    { client: 'mcp', threads: [{ target: 'ssh:h1', link: 'up' }] },
  ]);
  expect((await envhop(['switch', 'ssh:h2'])).code).toBe(0);
  expect(await mcp.fails('exec_command', { cmd: WHERE })).toMatch(/^\[ssh:h2\] Nothing ran: the person has moved you/);
  expect(await mcp.output(WHERE)).toBe('at:h2');
  const { stdout } = await envhop(['log', '--target', 'ssh:h1']);
  expect(stdout).toMatch(/switch[\s\S]*edit.* a.*done[\s\S]*command.*exit 2[\s\S]*edit.*M a/);
  expect(stdout).not.toContain('secret');
});

test('a starting target that is down fails each call by name', async () => {
  const mcp = await newMcp({ flags: ['--target', 'ssh:h1-nokey', '--allow', 'local'] });
  expect(await mcp.fails('exec_command', { cmd: WHERE })).toMatch(/^\[ssh:h1-nokey\] Cannot reach/);
  expect(await mcp.ok('env_status')).toMatch(/^\[ssh:h1-nokey\] .*Not connected/);
  await mcp.ok('env_switch', { target: 'local' });
  expect(await mcp.output(WHERE)).toBe('at:local');
});
