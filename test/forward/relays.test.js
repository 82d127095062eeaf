// Each relay, on a PATH that has only its own tool.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { lab, processesOf } from '../../lab/lab.js';
import { must, which } from '../../lab/programs.js';
import { LOCAL } from '../../src/hops/target.ts';
import { Links } from '../../src/link/links.ts';
import { Relay } from '../../src/machine/sh/ports/relay.ts';
import { needs } from '../support/hosts.js';
import { digest, echo, echoUpTo, exchange, flood, freePort, readAll, serve, whenStalled } from './support.js';

const FOR_LINK = ['sh', 'id', 'mktemp', 'rm', 'uname'];
const PYTHON = process.env.ENVHOP_TEST_PYTHON ?? '/usr/bin/python3';
const TOOLS = {
  perl: { needs: ['perl'], programs: () => [...FOR_LINK, 'perl'] },
  python: { needs: [PYTHON], programs: () => FOR_LINK, renamed: { python3: PYTHON } },
  bash: { needs: ['linux'], programs: () => [...FOR_LINK, 'bash', 'cat', 'dd', 'mkfifo', 'wc'] },
  busybox: { needs: ['linux', 'busybox'], programs: () => must(which('busybox'), ['--list']).trim().split('\n') },
};

const PATH = process.env.PATH;

function newLink({ programs, renamed = {} }, tool) {
  vi.stubEnv('PATH', PATH);
  const home = mkdtempSync(join(lab.dir, 'relay-'));
  const [bin, tmp] = ['bin', 'tmp'].map((name) => join(home, name));
  for (const folder of [bin, tmp]) mkdirSync(folder);
  for (const name of programs()) symlinkSync(which(tool === 'busybox' ? tool : name), join(bin, name));
  for (const [name, path] of Object.entries(renamed)) symlinkSync(path, join(bin, name));
  for (const [name, value] of Object.entries({ PATH: bin, HOME: home, XDG_RUNTIME_DIR: tmp })) vi.stubEnv(name, value);
  const links = new Links({ connectSeconds: 30 });
  onTestFinished(async () => {
    vi.stubEnv('PATH', PATH);
    await links.close();
    await expect.poll(() => [...processesOf({ home }), ...readdirSync(tmp)]).toEqual([]);
  });
  return { link: links.to(LOCAL), home };
}

describe.for(Object.keys(TOOLS))('with %s alone', (tool) => {
  const isInSh = tool === 'bash' || tool === 'busybox';
  let relay;
  let home;
  beforeEach(async (context) => {
    needs(context, ...TOOLS[tool].needs);
    const made = newLink(TOOLS[tool], tool);
    home = made.home;
    relay = await Relay.start(made.link);
  });
  const dial = (port) => relay.connect('127.0.0.1', port);

  test('it connects by address and by name, says when nothing listens, and passes a close on', async () => {
    const ended = [];
    const port = await serve((socket) => echo(socket.on('end', () => ended.push(socket))));
    const connections = [await dial(port), await relay.connect('localhost', port)];
    for (const connection of connections) expect(await exchange(connection, 'data 1 1\n\0')).toBe('data 1 1\n\0');
    await expect(dial(await freePort())).rejects.toMatchObject({ kind: 'refused' });
    for (const connection of connections) connection.destroy();
    await expect.poll(() => ended.length).toBe(2);
  });

  test('it reaches ::1', async (context) => {
    const port = await serve(echo, '::1').catch(() => context.skip('needs IPv6'));
    expect(await exchange(await relay.connect('::1', port), 'six')).toBe('six');
  });

  test('large transfers arrive whole, in both directions at once, and leave nothing behind', async () => {
    const idle = processesOf({ home }).length;
    const sent = [randomBytes(9e6), randomBytes(7e6), randomBytes(5e6)];
    const transfers = sent.map(async (bytes) => {
      const connection = await dial(await serve(echoUpTo(bytes.length)));
      connection.write(bytes);
      const received = await readAll(connection);
      connection.end();
      return digest(received);
    });
    expect(await Promise.all(transfers)).toEqual(sent.map(digest));
    await expect.poll(() => processesOf({ home }).length).toBeLessThanOrEqual(idle);
  });

  test('100 connections are open at once, beside two that have stalled', async () => {
    const floods = [];
    await dial(await serve((socket) => floods.push(flood(socket))));
    floods.push(flood(await dial(await serve((socket) => socket.pause()))));
    await expect.poll(() => floods.length).toBe(2);
    // Most of this is in the kernel's own buffers.
    for (const sent of floods) expect(await whenStalled(sent)).toBeLessThan(40e6);

    const port = await serve(echo);
    const words = Array.from({ length: 100 }, (_, index) => `word ${index}`);
    const connections = await Promise.all(words.map(() => dial(port)));
    expect(await Promise.all(connections.map((one, index) => exchange(one, words[index])))).toEqual(words);
  });

  test("the client's half-close ends the request, and only bash loses the answer", async () => {
    const heard = [];
    const answerAtEnd = async (socket) => {
      heard.push(`${await readAll(socket)}`);
      socket.end('answer');
    };
    const connection = await dial(await serve(answerAtEnd));
    connection.end('request');
    expect(`${await readAll(connection)}`).toBe(tool === 'bash' ? '' : 'answer');
    await expect.poll(() => heard).toEqual(['request']);
  });

  if (tool !== 'busybox')
    test("after the server's half-close the client can still send", async () => {
      let heard;
      const connection = await dial(await serve(async (socket) => (heard = `${await readAll(socket.end('first'))}`)));
      expect(`${await readAll(connection)}`).toBe('first');
      connection.end('last');
      await expect.poll(() => heard).toBe('last');
    });

  if (!isInSh)
    test('a reset arrives as an error', async () => {
      const connection = await dial(await serve((socket) => socket.on('data', () => socket.resetAndDestroy())));
      connection.write('x');
      await expect(readAll(connection)).rejects.toThrow('reset in the target');
    });

  if (tool === 'bash')
    test('it says that it cannot listen', async () => {
      await expect(relay.listen('127.0.0.1', await freePort(), echo)).rejects.toThrow('install perl, python3');
    });
  else
    test('it listens on loopback alone, until it is told to stop', async () => {
      const port = await freePort();
      const stop = await relay.listen('127.0.0.1', port, echo);
      await expect(relay.listen('127.0.0.1', port, echo)).rejects.toMatchObject({ kind: 'taken' });
      const callers = ['one', 'two', 'three'].map((word) =>
        exchange(
          connect(port, '127.0.0.1').on('error', () => {}),
          word,
        ),
      );
      expect(await Promise.all(callers)).toEqual(['one', 'two', 'three']);
      const outcome = (host) =>
        once(
          connect(port, host)
            .on('error', () => {})
            .end(),
          'connect',
        ).then(
          () => 'open',
          ({ code }) => code,
        );
      if (existsSync('/proc/net')) expect(await outcome('127.0.0.2')).toBe('ECONNREFUSED');
      stop();
      await expect.poll(() => outcome('127.0.0.1')).toBe('ECONNREFUSED');
    });
});

test('with no tool, the error says what to install', async () => {
  const { link } = newLink({ programs: () => FOR_LINK });
  await expect(Relay.start(link)).rejects.toMatchObject({
    code: 'missing-program',
    message: expect.stringContaining('Install perl or python3'),
  });
});
