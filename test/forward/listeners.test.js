import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { unique } from '../support/hosts.js';
import { describeShells } from '../support/shells.js';
import { echo, freePort, serve } from './support.js';

const LISTEN = `require('net').createServer().listen(process.argv[1], '127.0.0.1', () => console.log('up'))`;

describeShells((shell) => {
  test('the ports of marked processes are told from all others, where there is a /proc', async () => {
    const [word, marked, other] = [unique('run'), await freePort(), await serve(echo)];
    const look = () => shell.machine.markedPorts(`MARK=${word}`);
    expect(await look()).toEqual(shell.hasProc ? { ports: [], hasProcesses: false } : undefined);

    // The mark is not the first variable, where a grep that stops at a NUL would find it.
    const server = spawn(process.execPath, ['-e', LISTEN, `${marked}`], { env: { FIRST: '1', MARK: word } });
    onTestFinished(() => void server.kill());
    await once(server.stdout, 'data');
    await expect.poll(look).toEqual(shell.hasProc ? { ports: [marked], hasProcesses: true } : undefined);
    const ports = [marked, other, await freePort()];
    expect(await Promise.all(ports.map((port) => shell.machine.isListening(port)))).toEqual([true, true, false]);
  });
});
