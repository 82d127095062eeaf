// What the library does to the program that imports it.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { serve } from '../forward/support.js';
import { needs, newFolder } from '../support/hosts.js';
import { PASSWORD, useLoginHost } from '../support/login-host.js';
import { inTerminal } from '../support/terminal.js';
import { newAuthor } from './support.js';

const host = useLoginHost();

/** Loaded before the library. At the end, `changes()` names all that differs or has differed. */
const WATCH = `const fs = require('node:fs');
const heard = [];
// Node's loader has a listener of its own, for a top-level await.
process.on('newListener', (name, { name: which }) => which === 'handleProcessExit' || heard.push('on ' + String(name)));
const partsOf = (label, object) =>
  Reflect.ownKeys(object).flatMap((key) => {
    const { value, get } = Object.getOwnPropertyDescriptor(object, key);
    return [[label + '.' + String(key), typeof value === 'function' ? value : get ? 'accessor' : 'data']];
  });
const look = () => new Map([
  ...partsOf('process', process), ...partsOf('fs', fs), ...Reflect.ownKeys(globalThis).map((key) => [String(key), true]),
  ['emit', process.emit], ['maxListeners', process.getMaxListeners()], ['variables', JSON.stringify(process.env)],
]);
globalThis.changes = () => [...heard, ...[...look()].filter(([key, value]) => before.get(key) !== value).map(([key]) => key)];
// Node itself changes things at the first use of these.
require('node:worker_threads'); ({ ...fs }); process.stdout; process.stderr;
const before = look();
heard.length = 0;`;

function withOwnTemporaryFolder(author) {
  const folder = join(author.home, 't');
  mkdirSync(folder);
  return { env: { TMPDIR: folder }, leftovers: () => readdirSync(folder).filter((name) => name.startsWith('envhop-')) };
}

describe.concurrent('a program that uses the library', () => {
  test('gets no listener and no patched function, and has nothing left after close', async (context) => {
    const { expect } = context;
    const author = newAuthor(context);
    const { env, leftovers } = withOwnTemporaryFolder(author);
    writeFileSync(join(author.home, 'watch.cjs'), WATCH);
    writeFileSync(join(author.project, 'a'), 'a\n');
    const port = await serve((socket) => socket.end('HTTP/1.0 200 OK\r\n\r\nserved'), '127.0.0.1', context);
    const file = author.write(
      async ({ connect, get, shell, text, cwd, port }) => {
        const box = await connect('ssh:h1', { cwd });
        await box.push({ folder: 'copy' });
        await box.writeFile('copy/b', await box.readFile('copy/a'));
        await box.pull();
        // One signal for many calls would make Node warn of a leak.
        const { signal } = new AbortController();
        await Promise.all(Array.from({ length: 12 }, () => box.run('true', { signal })));
        await text((await box.spawn('echo')).stdout);
        await (await box.startJob('true')).wait();

        // There and back again, so that the host needs no server.
        const there = await box.forward(port, { reverse: true });
        const back = await box.forward(there.port);
        const answer = await text(await new Promise((resolve) => get(back.url, resolve)));
        const listed = async () =>
          JSON.parse(await shell('envhop status --json')).flatMap((run) => run.forwards).length;
        const counts = [await listed()];
        await back.close();
        counts.push(await listed());
        await box.close();
        return { answer, counts, changes: globalThis.changes() };
      },
      { cwd: await newFolder('h1'), port },
    );
    const { stdout, stderr, code } = await author.start(['node', '-r', '../watch.cjs', file], { env }).result;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(JSON.parse(stdout)).toEqual({ answer: 'served', counts: [2, 1], changes: [] });
    await expect.poll(author.processes).toEqual([]);
    expect(leftovers()).toEqual([]);
  });

  test('exits when it forgets to close, but not before a call that it did not await has ended', async (context) => {
    const { expect } = context;
    const author = newAuthor(context);
    const { env, leftovers } = withOwnTemporaryFolder(author);
    const file = author.write(async ({ connect, fs }) => {
      const box = await connect('ssh:h1');
      void (async () => {
        console.log((await box.run('sleep 0.3; echo ran')).stdout.trim());
        (await box.spawn('sleep 0.3; echo spawned')).stdout.pipe(process.stdout);
      })();
      return fs.readdirSync(process.env.TMPDIR).length;
    });
    const result = await author.start(['node', file], { env }).result;
    expect(result).toMatchObject({ code: 0, stdout: '1\nran\nspawned\n', stderr: '' });
    await expect.poll(author.processes).toEqual([]);
    expect(leftovers()).toEqual([]);
  });

  test('hears of a log that cannot be written as a note', async (context) => {
    const author = newAuthor(context);
    mkdirSync(author.env.ENVHOP_HOME);
    writeFileSync(join(author.env.ENVHOP_HOME, 'log'), '');
    const notes = await author.script(async ({ connect }) => {
      const notes = [];
      const box = await connect('local', { onNote: (note) => notes.push(note) });
      await box.writeFile('a', '');
      await box.close();
      return notes;
    });
    context.expect(notes).toEqual([context.expect.stringMatching(/^Cannot write the audit log/)]);
  });

  test("has a login's questions asked once on its terminal, or in the person's dialog", async (context) => {
    needs(context, 'root', 'tmux');
    const { expect } = context;
    const author = newAuthor(context);
    const main = async ({ connect, failure, id }) => {
      const connecting = Promise.all([connect(id), connect(id)]);
      const problem = await failure(connecting);
      if (problem !== 'no error') return problem;
      return Promise.all((await connecting).map(async (box) => (await box.run(['id', '-un'])).stdout.trim()));
    };
    const terminal = inTerminal(author, `node ${author.write(main, { id: host.as('twice') })}`, context);
    await terminal.answer(/asks you.*password:$/s, PASSWORD);
    await terminal.answer(/Password:$/, PASSWORD);
    await terminal.sees(/Password:\n\["twice","twice"\]\nexited with 0$/);
    expect(host.count(/Accepted .* twice/)).toBe(1);

    const id = host.as('secret');
    expect(await author.script(main, { id })).toMatch(/^hop-refused: .*Run this in a terminal/s);
    writeScript(join(author.home, 'dialog'), 'printf "%s\\n" "$TYPED"');
    const env = { SSH_ASKPASS: join(author.home, 'dialog'), DISPLAY: ':0', TYPED: PASSWORD };
    expect(await author.script(main, { id }, { env })).toEqual(['secret', 'secret']);
  });
});
