import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lab } from '../../lab/lab.js';
import { parseTarget } from '../../src/hops/target.ts';
import { Machines } from '../../src/machine/machines.ts';
import { inContainer, needs, newContainer } from '../support/hosts.js';
import { digest, echo, exchange, fetchOver, flood, readAll, serve, whenStalled } from './support.js';

vi.stubEnv('PATH', lab.path);

/** This machine, as the hosts see it. */
const HERE = lab.kind === 'namespaces' ? '10.77.0.254' : '127.0.0.1';

function machineAt(id) {
  const machines = new Machines({ connectSeconds: 30, mayPrompt: false });
  onTestFinished(() => machines.close());
  return machines.to(parseTarget(id));
}

test.for(['local', 'ssh:h1', 'ssh:h1>ssh:h2'])(
  '%s connects to an address, with half-close both ways',
  async (id, context) => {
    if (id.includes('>')) needs(context, 'root');
    const machine = machineAt(id);
    const dial = async (onConnection) => machine.connect({ host: HERE, port: await serve(onConnection, HERE) });

    const floods = [];
    await dial((socket) => floods.push(flood(socket)));
    await expect.poll(() => floods.length).toBe(1);
    expect(await whenStalled(floods[0])).toBeLessThan(40e6);

    const bytes = randomBytes(6e6);
    expect(digest(await readAll((await dial(echo)).end(bytes)))).toBe(digest(bytes));

    let heard;
    const connection = await dial(async (socket) => (heard = `${await readAll(socket.end('first'))}`));
    expect(`${await readAll(connection)}`).toBe('first');
    connection.end('last');
    await expect.poll(() => heard).toBe('last');

    await expect(machine.connect({ port: 1 })).rejects.toMatchObject({
      code: 'not-listening',
      message: `Nothing listens on port 1 ${id === 'local' ? 'on this machine' : `in ${id}`}.`,
    });
    await expect(machine.connect({ host: '-e', port: 1 })).rejects.toMatchObject({ code: 'invalid-input' });
    expect(await exchange(await dial(echo), 'still there')).toBe('still there');
  },
);

test('a read-only container with no network is reached on IPv4 and on IPv6', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', '--read-only --sysctl net.ipv6.conf.all.disable_ipv6=0');
  await inContainer('h1', name, 'httpd -p 127.0.0.1:4004 -h /etc && httpd -p [::1]:6006 -h /etc');
  const machine = machineAt(`ssh:h1>docker:${name}`);
  for (const port of [4004, 6006, 6006])
    expect(await fetchOver(await machine.connect({ port }), '/passwd')).toContain('root:x:0:0');
  await expect(machine.connect({ port: 5005 })).rejects.toMatchObject({ code: 'not-listening' });
});
