// Logins that wait for a person, and servers that allow few sessions.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { parseTarget } from '../../src/hops/target.ts';
import { machinesOf } from '../support/hop-checks.js';
import { needs } from '../support/hosts.js';
import { PASSWORD, useLoginHost } from '../support/login-host.js';
import { newMcp } from '../support/mcp.js';
import { outputOf } from '../support/shell-text.js';
import { inTerminal } from '../support/terminal.js';
import { newPerson } from '../support/world.js';

const host = useLoginHost();
const URL = 'https://login.example/a/1f2e';

beforeEach((context) => needs(context, 'root', 'tmux'));

function personWith(settings, context) {
  const person = newPerson(context);
  mkdirSync(person.env.ENVHOP_HOME, { recursive: true });
  writeFileSync(join(person.env.ENVHOP_HOME, 'config.toml'), settings);
  return person;
}

/** A person whose SSH_ASKPASS dialog types the password. */
function withDialog(person) {
  writeScript(join(person.home, 'dialog'), 'printf "%s\\n" "$TYPED"');
  Object.assign(person.env, { SSH_ASKPASS: join(person.home, 'dialog'), DISPLAY: ':0', TYPED: PASSWORD });
  return person;
}

describe.concurrent('a login that waits for approval', () => {
  test('succeeds after 11 s of silence, with nobody at a terminal', async (context) => {
    const result = personWith('connect_timeout = 60', context).envhop(['exec', host.as('push1'), '--', 'id', '-un']);
    await host.isWaiting('push1');
    await sleep(11_000);
    host.approve('push1');
    expect(await result).toMatchObject({ code: 0, stdout: 'push1\n', stderr: '' });
  });

  test('shows the person what the server says, and waits past the limit', async (context) => {
    const terminal = inTerminal(
      personWith('connect_timeout = 3', context),
      `envhop exec ${host.as('link1')} -- id -un`,
      context,
    );
    await terminal.sees(new RegExp(`is waiting for you.*keep_connection.*${URL}.*Still waiting`, 's'));
    host.approve('link1');
    await terminal.sees(/\nlink1\nexited with 0$/);
  });

  test('quotes the server when nobody can be asked, and can then be finished with envhop login', async (context) => {
    const target = host.as('link2');
    const mcp = await newMcp({ person: personWith('connect_timeout = 3', context) }, context);
    const error = await mcp.fails('env_switch', { target });
    expect(error).toMatch(new RegExp(`did not finish within 3 s. It said: ".*${URL}.*envhop login`));
    const terminal = inTerminal(mcp.person, 'envhop login', context);
    await terminal.sees(URL);
    host.approve('link2');
    await terminal.sees('exited with 0');
    expect(await mcp.output('id -un', { environment_id: target })).toBe('link2');
  });
});

test("a question comes with the server's instructions", async () => {
  const terminal = inTerminal(newPerson(), `envhop exec ${host.as('coached')} -- id -un`);
  await terminal.answer(/Take the code from your token.*Password:$/s, PASSWORD);
  await terminal.sees(/coached\nexited with 0$/);
});

test('an account of a Windows domain is reached', async () => {
  const id = host.as('push1').replace('ssh:', 'ssh:CORP\\ann@');
  expect(await newPerson().envhop(['exec', id, '--', 'id', '-un'])).toMatchObject({ code: 0, stdout: 'CORP\\ann\n' });
});

test('with keep_connection a jump host asks once, for several commands', async (context) => {
  const person = personWith('keep_connection = "2m"');
  context.onTestFinished(() => void spawnSync('envhop', ['disconnect'], { env: person.env }));
  const id = host.as('fish', `ProxyJump ${host.as('secret').slice('ssh:'.length)}`);
  const terminal = inTerminal(person, `envhop exec ${id} -- echo one | cat && envhop exec ${id} -- echo two`);
  await terminal.answer(/password:$/, PASSWORD);
  await terminal.sees(/password:\none\ntwo\nexited with 0$/);
  expect(terminal.screen()).not.toContain('keep_connection');
  expect(host.count(/Accepted .* secret/)).toBe(1);
});

test('where the server allows one session, streams take turns on a second login', async () => {
  const mcp = await newMcp({ person: withDialog(newPerson()), flags: ['--target', host.as('single')] });
  const content = 'x'.repeat(300_000);
  const write = (path) => mcp.ok('write_file', { path, content });
  await Promise.all(['a', 'b', 'c', 'd'].map(write));
  expect(await mcp.output('cat a b c d | wc -c')).toBe('1200000');
  expect(host.count(/Accepted .* single/)).toBe(2);
});

test('several commands at once wait for their turn on such a server', async () => {
  const before = host.count(/Accepted .* single/);
  const machines = machinesOf(withDialog(newPerson()));
  const machine = machines.to(parseTarget(host.as('single')));
  const outputs = await Promise.all([1, 2, 3, 4, 5, 6].map((number) => outputOf(machine, `sleep 0.1; echo ${number}`)));
  expect(outputs.join('')).toBe('123456');
  expect(host.count(/Accepted .* single/) - before).toBe(2);
});
