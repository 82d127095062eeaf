// Connections that outlive a process, and connections that die.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { lab } from '../../lab/lab.js';
import { parseTarget } from '../../src/hops/target.ts';
import { Machines } from '../../src/machine/machines.ts';
import { needs, newAlias, newWire } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

vi.stubEnv('PATH', lab.path);

function keeping(context, person = newPerson(context)) {
  mkdirSync(person.env.ENVHOP_HOME, { recursive: true });
  writeFileSync(join(person.env.ENVHOP_HOME, 'config.toml'), 'keep_connection = "2m"');
  context.onTestFinished(() => void spawnSync('envhop', ['disconnect'], { env: person.env }));
  return person;
}

/** The client's port tells one connection from another. */
async function connectionOf(person, id) {
  const { code, stdout, stderr } = await person.envhop(['exec', id, '--', 'sh', '-c', 'echo "$SSH_CONNECTION"']);
  expect({ code, stderr, stdout }).toEqual({ code: 0, stderr: '', stdout: expect.stringMatching(/^\S+ \d+ /) });
  return stdout;
}

function keptSocketOf({ env }) {
  const folder = join(env.ENVHOP_HOME, 'connections');
  const record = readdirSync(folder).find((name) => name.endsWith('.json'));
  return JSON.parse(readFileSync(join(folder, record), 'utf8')).socket;
}

async function startOwnMaster(context, person, host) {
  const control = ['ControlMaster auto', `ControlPath ${person.home}/master`];
  const alias = host ? (await host(control)).alias : newAlias('h1', ...control);
  await person.shell(`ssh -fN ${alias} >/dev/null 2>&1`);
  context.onTestFinished(() => void spawnSync('ssh', ['-O', 'exit', alias], { env: person.env }));
  return alias;
}

describe.concurrent('a connection', () => {
  test('ends with its process by default', async (context) => {
    const person = newPerson(context);
    expect(await connectionOf(person, 'ssh:h1')).not.toBe(await connectionOf(person, 'ssh:h1'));
    expect((await person.envhop(['disconnect'])).stdout).toBe('No connection was kept open.\n');
  });

  test('is kept in a private place with keep_connection, until envhop disconnect closes it', async (context) => {
    const person = keeping(context);
    const [one, two] = [await connectionOf(person, 'ssh:h1'), await connectionOf(person, 'ssh:h2')];
    expect(await connectionOf(person, 'ssh:h1')).toBe(one);
    expect(statSync(dirname(keptSocketOf(person))).mode & 0o777).toBe(0o700);
    expect(await person.envhop(['disconnect', 'ssh:h1+docker:app'])).toMatchObject({
      code: 0,
      stdout: 'Closed the connection to ssh:h1.\n',
    });
    expect(await connectionOf(person, 'ssh:h1')).not.toBe(one);
    expect(await connectionOf(person, 'ssh:h2')).toBe(two);
  });

  test('that was kept is not used once its alias leads elsewhere', async (context) => {
    const [person, alias] = [keeping(context), newAlias('h1')];
    await connectionOf(person, `ssh:${alias}`);
    const { address, port } = lab.hosts.h2;
    const entry = `Host ${alias}\n HostName ${address}\n Port ${port}\n HostKeyAlias h2\n`;
    writeFileSync(join(lab.dir, 'ssh_config.d', alias), entry);
    expect((await person.envhop(['exec', `ssh:${alias}`, '--', 'printenv', 'LAB_HOST'])).stdout).toBe('h2\n');
  });

  test('that was kept and has died unnoticed is replaced', async (context) => {
    const [person, wire] = [keeping(context), await newWire('h1', {}, context)];
    const first = await connectionOf(person, wire.id);
    wire.freeze();
    const second = await connectionOf(person, wire.id);
    expect(second).not.toBe(first);
    expect(await connectionOf(person, wire.id)).toBe(second);
  });

  test("of the user's own is used while it is live, and is never closed", async (context) => {
    const person = keeping(context);
    const alias = await startOwnMaster(context, person);
    const { stdout: own } = await person.shell(`ssh ${alias} 'echo "$SSH_CONNECTION"'`);
    expect(await connectionOf(person, `ssh:${alias}`)).toBe(own);
    await person.envhop(['disconnect']);
    expect((await person.shell(`ssh -O exit ${alias}`)).code).toBe(0);
    expect(await connectionOf(person, `ssh:${alias}`)).not.toBe(own);
  });

  test("of the user's own that has died unnoticed is passed over, and left to them", async (context) => {
    const person = newPerson(context);
    let wire;
    const alias = await startOwnMaster(context, person, async (options) => {
      wire = await newWire('h1', { options }, context);
      return wire;
    });
    wire.freeze();
    await connectionOf(person, wire.id);
    expect((await person.shell(`ssh -O check ${alias}`)).code).toBe(0);
  });

  test('that goes silent is noticed while nothing is asked of it', async (context) => {
    const [wire, machines] = [await newWire('h1', {}, context), new Machines({ connectSeconds: 30, mayPrompt: false })];
    context.onTestFinished(() => machines.close());
    const { lost } = await machines.to(parseTarget(wire.id)).open();
    wire.freeze();
    expect(await lost).toMatchObject({ code: 'link-lost', message: expect.stringContaining('no answer for 13 s') });
  });

  test('that goes silent ends a command that has it to itself', async (context) => {
    const wire = await newWire('h1', {}, context);
    const { child, result } = newPerson(context).start([
      'envhop',
      'exec',
      wire.id,
      '--',
      'sh',
      '-c',
      'echo up; sleep 60',
    ]);
    child.stdout.once('readable', wire.freeze);
    expect(await result).toMatchObject({ code: 255, stderr: expect.stringContaining('Lost the link') });
  });

  test('is not taken for dead while its command is silent, or its shell is busy', async (context) => {
    const machines = new Machines({ connectSeconds: 30, mayPrompt: false });
    context.onTestFinished(() => machines.close());
    const [busy, silent] = await Promise.all([
      machines.to(parseTarget('ssh:h1')).run(['sleep', '16']),
      newPerson(context).envhop(['exec', 'ssh:h1', '--', 'sleep', '16']),
    ]);
    expect([busy.status, silent.code, silent.stderr]).toEqual([0, 0, '']);
  });
});

test.for([false, true])(
  "a command in Codex's sandbox cannot use a kept connection, with network_access = %s",
  async (network, context) => {
    needs(context, 'linux');
    const person = keeping(context);
    await connectionOf(person, 'ssh:h1');
    const check = `ssh -S ${keptSocketOf(person)} -O check h1`;
    const settings = `-c sandbox_mode='"workspace-write"' -c sandbox_workspace_write.network_access=${network}`;
    expect((await person.shell(check)).stderr).toContain('Master running');
    expect((await person.shell(`codex sandbox ${settings} -- ${check}`)).stderr).toContain('Control socket connect');
  },
);
