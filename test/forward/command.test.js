import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, test } from 'vitest';
import { lab } from '../../lab/lab.js';
import { bodyOf } from '../../lab/mcp.js';
import { newHostAccount } from '../support/host-account.js';
import { inContainer, needs, newContainer, newWire, onHost } from '../support/hosts.js';
import { newMcp } from '../support/mcp.js';
import { newPerson } from '../support/world.js';
import {
  echo,
  exchange,
  flood,
  freePort,
  get,
  isOpen,
  pageServer,
  readAll,
  serve,
  startForward,
  whenStalled,
} from './support.js';

describe.concurrent('envhop forward', () => {
  test('refuses what is no port, a taken port that was named, and an agent without a grant', async (context) => {
    const { expect } = context;
    const { envhop } = newPerson(context);
    for (const word of ['0', '65536', '1:2:3', ':80', '0:80', 'http', '8e3'])
      expect(await envhop(['forward', 'ssh:h1', word])).toMatchObject({ code: 2, stdout: '' });
    const [free, taken] = [await freePort(), await serve(echo, '::1', context)];
    expect(await envhop(['forward', 'ssh:h1', `${free}:1`, `${taken}:1`])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(`Port ${taken} is taken on this machine. Name another`),
    });
    const env = { ENVHOP_AGENT: '/no/socket' };
    expect((await envhop(['forward', 'ssh:h1', `${free}`], { env })).stderr).toContain('needs a grant');
    await envhop(['allow', 'ssh:h1']);
    expect((await envhop(['forward', 'ssh:h1', '--reverse', `${free}`], { env })).stderr).toContain('Only the person');
  });

  test("an agent's forward ends with that agent, even as it asks about its grant", async (context) => {
    const person = newPerson(context);
    await person.envhop(['allow', 'ssh:h1']);
    const launcher = createServer((question) => question.destroy());
    const socket = join(person.home, 'control');
    await once(launcher.listen(socket), 'listening');
    context.onTestFinished(() => void launcher.close());
    const agent = { ...person, env: { ...person.env, ENVHOP_AGENT: socket } };
    const forward = await startForward(agent, ['ssh:h1', `${await freePort()}`]);
    launcher.prependOnceListener('connection', () => launcher.close());
    await forward.says('The agent has ended');
    context.expect((await forward.result).code).toBe(1);
  });

  test("an agent's forward ends when that agent's envhop is killed, and leaves its socket", async (context) => {
    const person = newPerson(context);
    await person.envhop(['allow', 'ssh:h1']);
    const mcp = await newMcp({ person, flags: ['--allow', 'local'] }, context);
    const socket = bodyOf(await mcp.run('printenv ENVHOP_AGENT')).trim();
    const agent = { ...person, env: { ...person.env, ENVHOP_AGENT: socket } };
    const forward = await startForward(agent, ['ssh:h1', `${await freePort()}`]);
    process.kill(mcp.pid, 'SIGKILL');
    await forward.says('The agent has ended');
    context.expect([(await forward.result).code, existsSync(socket)]).toEqual([1, true]);
    rmSync(dirname(socket), { recursive: true });
  });

  test("leaves no ssh behind when it is killed with a connection on ssh's own channels", async (context) => {
    const person = newPerson(context);
    const port = await serve(echo, '127.0.0.1', context);
    const [far] = (await startForward(newPerson(context), ['ssh:h1', '--reverse', `${port}`])).ports;
    const wire = await newWire('h1', {}, context);
    const { child, ports } = await startForward(person, [wire.id, `${far}`]);
    const caller = connect(ports[0], '127.0.0.1').on('error', () => {});
    context.expect(await exchange(caller, 'word')).toBe('word');
    // Whether ssh closes those channels by itself is a matter of timing. On a silent wire it never can.
    wire.freeze();
    child.kill('SIGKILL');
    await context.expect.poll(person.processes).toEqual([]);
    caller.destroy();
  });

  test('never leads a port to itself, where both sides share a loopback', async (context) => {
    const { expect } = context;
    const port = await freePort();
    const named = await freePort();
    const { lines } = await startForward(newPerson(context), ['local', `${port}`, `${named}:${port}`], 2);
    expect(lines).toEqual([
      expect.stringMatching(new RegExp(`^http://localhost:(?!${port})\\d+ leads to port ${port} in local$`)),
      `http://localhost:${named} leads to port ${port} in local`,
    ]);
  });

  test('passes half-closes both ways, beside a connection that has stalled', async (context) => {
    const { expect } = context;
    const person = newPerson(context);
    const accepted = [];
    const port = await serve((socket) => accepted.push(socket), '127.0.0.1', context);
    // Out over ssh's channels, and back over a relay.
    const [far] = (await startForward(person, ['ssh:h1', '--reverse', `${port}`])).ports;
    const [near] = (await startForward(person, ['ssh:h1', `${far}`])).ports;
    async function pair() {
      const caller = connect({ port: near, host: '127.0.0.1', allowHalfOpen: true }).on('error', () => {});
      context.onTestFinished(() => void caller.destroy());
      await expect.poll(() => accepted.length).toBe(1);
      return [caller, accepted.pop()];
    }

    // Most of this is in the kernel's buffers, of which there are six on the way.
    expect(await whenStalled(flood((await pair())[1]))).toBeLessThan(100e6);
    for (const [first, second] of [await pair(), (await pair()).reverse()]) {
      first.end('request');
      expect(`${await readAll(second)}`).toBe('request');
      second.end('answer');
      expect(`${await readAll(first)}`).toBe('answer');
    }
  });

  test('waits for its server, keeps its port through a lost link and a restart, and ends at a denial', async (context) => {
    const { expect } = context;
    needs(context, 'docker');
    const person = newPerson(context);
    const [name, wire] = await Promise.all([newContainer('h1', '--tmpfs /tmp', context), newWire('h1', {}, context)]);
    const id = `${wire.id}>docker:${name}`;
    const [port, taken] = [await freePort(), await serve(echo, '127.0.0.1', context)];
    await inContainer('h1', name, pageServer(taken, 'second'));
    const forward = await startForward(person, [id, `${port}`, `${taken}`], 2);
    expect(forward.lines[0]).toBe(`http://localhost:${port} leads to port ${port} in ${id}`);
    expect(forward.ports[1]).not.toBe(taken);
    expect(await get(forward.ports[1])).toBe('second\n');
    await forward.says(`Nothing listens on port ${port} in ${id} yet`);
    await expect(get(port)).rejects.toThrow();
    await inContainer('h1', name, pageServer(port, 'first'));
    expect([await get(port), await get(port, '[::1]')]).toEqual(['first\n', 'first\n']);
    if (lab.kind === 'namespaces') expect(await isOpen(port, '10.77.0.254')).toBe(false);

    wire.setDown(true);
    wire.cut();
    await forward.says('Lost the link');
    const waiting = get(port);
    wire.setDown(false);
    expect(await waiting).toBe('first\n');

    await onHost('h1', `docker kill ${name}`);
    await forward.says('the container is stopped');
    await onHost('h1', `docker start ${name}`);
    await inContainer('h1', name, pageServer(port, 'restarted'));
    await expect.poll(() => get(port)).toBe('restarted\n');

    expect((await person.envhop(['status'])).stdout).toContain(forward.lines[0]);
    await person.envhop(['deny', id]);
    expect(await forward.result).toMatchObject({ code: 1, stderr: expect.stringContaining('was denied') });
    expect((await person.envhop(['log'])).stdout).toMatch(
      /forward http.*→ opened[\s\S]*forward http.*→ closed.*denied/,
    );
    await expect.poll(() => inContainer('h1', name, 'ps; ls -A /tmp')).not.toContain('envhop-');
  });

  test('--reverse serves a closed container on its loopback alone, also after a link that froze', async (context) => {
    const { expect } = context;
    needs(context, 'docker');
    const [name, wire] = await Promise.all([newContainer('h1', '--read-only', context), newWire('h1', {}, context)]);
    const page = (socket) => socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\nfrom here'));
    const port = await serve(page, '127.0.0.1', context);
    const id = `${wire.id}>docker:${name}`;
    const person = newPerson(context);
    const forward = await startForward(person, [id, '--reverse', `3128:${port}`]);
    expect(forward.lines).toEqual([`http://localhost:3128 in ${id} leads to port ${port} on this machine`]);
    const download = () => inContainer('h1', name, 'timeout 5 wget -qO- http://127.0.0.1:3128/ 2>&1 || :');
    expect(await download()).toBe('from here');
    expect((await inContainer('h1', name, 'netstat -ltn')).match(/\S+:3128/g)).toEqual(['127.0.0.1:3128']);
    expect((await person.envhop(['forward', id, '--reverse', `3128:${port}`])).stderr).toContain('3128 is taken in');

    // The first relay is never told, and still holds the port.
    wire.freeze();
    await forward.says('is back');
    await expect.poll(download).toBe('from here');
    forward.child.kill('SIGINT');
    expect((await forward.result).code).toBe(130);
    await expect.poll(() => inContainer('h1', name, 'netstat -ltn')).not.toContain('3128');
  });

  test.for(['allows', 'forbids'])(
    'carries 100 connections on one login to a server that %s forwarding',
    async (rule, context) => {
      const { expect } = context;
      needs(context, 'root');
      const { alias, id } = await newHostAccount('bash');
      if (rule === 'forbids') await onHost(alias, "sed -i 's/^/no-port-forwarding /' .ssh/authorized_keys");
      const wire = await newWire('h2', { options: [`User ${await onHost(alias, 'id -un')}`] }, context);
      const person = newPerson(context);
      // The server in the target is the other end of a reverse forward, which has a login of its own.
      const [far] = (await startForward(person, [id, '--reverse', `${await serve(echo, '127.0.0.1', context)}`])).ports;
      const relays = async () => (await onHost(alias, 'ps -u $(id -u) -o args')).match(/envhop-relay/g).length;
      const [near] = (await startForward(person, [wire.id, `${far}`])).ports;
      const callers = Array.from({ length: 100 }, () => connect(near, '127.0.0.1').on('error', () => {}));
      const words = callers.map((_, index) => `word ${index}`);
      expect(await Promise.all(callers.map((caller, index) => exchange(caller, words[index])))).toEqual(words);
      expect([wire.connections, await relays()]).toEqual([1, rule === 'allows' ? 1 : 2]);
      await Promise.all(callers.map((caller) => once(caller.end(), 'close')));
    },
  );
});
