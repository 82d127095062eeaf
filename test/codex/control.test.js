// What the person does from another terminal while a conversation runs, and what an agent may not.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { ROOT } from '../../lab/programs.js';
import { needs, newFolder, onHost, WHERE } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';

test('a revoked grant and a denial each hold from the next call', async () => {
  const world = await newWorld({ model: PLAIN_MODEL });
  await world.envhop(['allow', 'ssh:h1']);
  await world.codex(['--allow', 'ssh:h2', 'exec'], async (agent) => {
    await agent.switch('ssh:h1');
    await world.envhop(['revoke', 'ssh:h1']);
    expect(await agent.shell(WHERE)).toContain('needs a grant');

    await agent.switch('ssh:h2');
    const [, terminal] = /session ID (\d+)/.exec(await agent.shell('cat', { tty: true, yield_time_ms: 250 }));
    await world.envhop(['deny', 'ssh:H*']);
    expect(await agent.shell(WHERE)).toContain('The person has denied ssh:h2');
    expect(await agent.type(Number(terminal), 'typed\n')).not.toContain('typed');
    expect((await world.envhop(['switch', 'ssh:h1'])).stderr).toContain('denied ssh:h1');
    await agent.switch('local');
    expect(await agent.shell(WHERE)).toContain('at:local');
  });
});

const LIBRARY_SCRIPT = `import { connect } from ${JSON.stringify(join(ROOT, 'dist/index.js'))};
const box = await connect('ssh:h1');
const refused = [connect('ssh:h2'), box.forward(3128, { reverse: true }), box.lease({ image: 'busybox' })];
const codes = await Promise.all(refused.map((call) => call.catch(({ code }) => code)));
console.log(...codes, (await box.run(['printenv', 'LAB_HOST'])).stdout);`;

test("an agent's own envhop can grant nothing, and it and the library obey this run's grants", async () => {
  const tables = '[shell_environment_policy]\ninclude_only = ["PATH", "HOME", "ENVHOP_HOME"]';
  const world = await newWorld({ top: FULL_ACCESS, tables });
  await world.codex(['--allow', 'ssh:h1', 'exec'], async (agent) => {
    const envhop = (words) => agent.shell(`envhop ${words}`, { login: false });
    const granting = ['allow ssh:h2', 'deny ssh:h1', 'revoke ssh:h1', 'switch ssh:h2', 'codex --allow ssh:h2 exec hi'];
    for (const words of granting) expect(await envhop(words)).toContain('Only the person can use');
    expect(await envhop('exec ssh:h1 -- printenv LAB_HOST')).toMatch(/^h1$/m);
    for (const words of ['exec ssh:h2 -- true', 'exec local -- true', 'codex --target ssh:h2 exec hi']) {
      expect(await envhop(words)).toContain('needs a grant');
    }
    writeFileSync(join(world.project, 'script.mjs'), LIBRARY_SCRIPT);
    expect(await agent.shell('node script.mjs', { login: false })).toMatch(/^not-granted refused not-granted h1$/m);
  });
  expect((await world.envhop(['grants', '--json'])).stdout).toBe('[]\n');
});

test('the person moves a thread between turns, in a turn, and back to local', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ top: FULL_ACCESS });
  const tui = await openTui(world);
  await tui.seesStatus('local (unconfined)');
  expect((await world.envhop(['switch', 'ssh:h1'])).stdout).toContain('is now in ssh:h1');
  await tui.seesStatus('ssh:h1 (unconfined)');
  await tui.turn(async (agent) => {
    expect(agent.told.join()).toMatch(/The person has moved you.* ssh:h1,/);
    expect(await agent.shell(WHERE)).toContain('at:h1');
    await world.envhop(['switch', '--thread', agent.thread.slice(-6), '--cwd', '/usr', 'ssh:h2']);
    expect(await agent.shell(WHERE)).toContain('Nothing ran: the person has just moved you');
    expect(await agent.shell(`${WHERE}; pwd`)).toContain('at:h2\n/usr');
  });
  expect(await world.envhop(['switch', 'ssh:h1-nokey'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('refused the key'),
  });
  await world.envhop(['switch', 'local']);
  await tui.seesStatus('local (unconfined) ~/project');
  await tui.turn(async (agent) => expect(await agent.shell(WHERE)).toContain('at:local'));
  await tui.quit();
  expect((await world.envhop(['status', '--json'])).stdout).toBe('[]\n');
  expect((await world.envhop(['switch', 'local'])).stderr).toContain('No conversation is running');
});

test('--target starts there, moves a resumed thread, and fails before any model step', async () => {
  const world = await newWorld();
  const cwd = await newFolder('h1');
  const flags = ['--target', 'ssh:h1', '--target-cwd', cwd, '--target-env', 'ROLE=a $b', '--allow', 'ssh:h2'];
  const { thread } = await world.codex([...flags, 'exec'], async (agent) => {
    expect(await agent.shell(`${WHERE}; pwd; echo "$ROLE"`)).toContain(`at:h1\n${cwd}\na $b`);
    await agent.switch('ssh:h2');
    expect(await agent.shell('echo "[$ROLE]"')).toContain('[]');
    await agent.switch('ssh:h1');
  });
  await world.codex(['--target', 'ssh:h2', 'exec', 'resume', thread], async (agent) => {
    expect(await agent.shell(WHERE)).toContain('at:h2');
  });
  const failed = await world.envhop(['codex', '--target', 'ssh:h1', '--target-cwd', '/nowhere', 'exec', 'hi']);
  expect(failed).toMatchObject({ code: 1, stdout: '' });
  expect(failed.stderr).toContain('ssh:h1 has no folder /nowhere');
});

test('the log has each switch, command, edit and refusal, and nothing that a file holds', async () => {
  const world = await newWorld();
  const cwd = await newFolder('h1');
  const { thread } = await world.codex(['--allow', 'ssh:h1', 'exec'], async (agent) => {
    await agent.switch('ssh:h2');
    await agent.switch('ssh:h1', { cwd });
    await agent.patch(addFile('patched', 'hunter2'));
    await agent.shell("cat >written <<'END'\nhunter2\nEND\ncat written; exit 3");
    await world.envhop(['deny', 'ssh:h1']);
    await agent.patch(addFile('refused', 'hunter2'));
  });
  expect(await onHost('h1', `cat ${cwd}/*`)).toBe('hunter2\nhunter2');
  const { stdout } = await world.envhop(['log', '--json']);
  const log = stdout.trim().split('\n').map(JSON.parse);
  expect(log.filter(({ result }) => result !== 'not ended yet')).toMatchObject([
    { thread, target: 'ssh:h2', action: 'switch', result: expect.stringContaining('needs a grant') },
    { thread, target: 'ssh:h1', action: 'switch', detail: 'from local', result: `in ${cwd}` },
    { thread, target: 'ssh:h1', action: 'edit', detail: `${cwd}/patched`, result: 'completed' },
    { thread, target: 'ssh:h1', action: 'command', detail: expect.stringContaining('cat written'), result: 'exit 3' },
    { thread: null, target: 'ssh:h1', action: 'grant', decision: 'deny' },
    { thread, target: 'ssh:h1', action: 'edit', detail: 'refused', decision: 'refused' },
  ]);
  expect((await world.shell('grep -r hunter2 "$ENVHOP_HOME"')).code).toBe(1);
});

test('after a raw ssh the model gets one hint for that target, and the command runs', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const hints = (agent) => agent.told.filter((text) => text.includes('env_switch('));
  const first = await world.exec(async (agent) => {
    await agent.shell('echo "ssh h1 true"; ssh-keygen -?; docker ps', { login: false });
    expect(hints(agent)).toEqual([]);
    expect(await agent.shell('ssh h1 printenv LAB_HOST', { login: false })).toMatch(/^h1$/m);
    expect(hints(agent)).toEqual([expect.stringContaining('"ssh:h1"')]);
  });
  await world.resume(first, async (agent) => {
    await agent.shell('ssh h1 true', { login: false });
    await agent.shell('ssh h1 docker run --pull never --rm no-such-image true', { login: false });
    await agent.shell('ssh h1 ssh h2 false', { login: false });
    expect(hints(agent)).toHaveLength(1);
    await agent.shell('ssh h1 ssh h2 true', { login: false });
    expect(hints(agent)).toEqual([expect.stringContaining('"ssh:h1"'), expect.stringContaining('"ssh:h1>ssh:h2"')]);
  });
});
