// A job's streams, under each shell.
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { Reconnector } from '../../src/machine/reconnector.ts';
import { feedInput, followStreams } from '../../src/machine/streamed-job.ts';
import { describeShells } from '../support/shells.js';

async function start(shell, shellCommand, takesInput = false) {
  const { machine } = shell;
  const link = new Reconnector(shell.machines, machine, (await machine.open()).identity);
  const stopping = new AbortController();
  onTestFinished(() => link.stop() ?? stopping.abort());
  const streams = { keepsStderrApart: true, takesInput };
  const job = await machine.startJob({ shellCommand, cwd: shell.home, label: 'test', skipLogin: true, streams });
  const heard = { stdout: [], stderr: [], gaps: [] };
  const [stdout, stderr, onGap] = Object.values(heard).map((list) => async (one) => void list.push(one));
  return {
    job,
    text: (name) => Buffer.concat(heard[name]).toString('latin1'),
    gaps: heard.gaps,
    feed: (input) => feedInput(link, job, input, stopping.signal),
    follow: async () => (await followStreams(link, job, { stdout, stderr, onGap }, stopping.signal)).exit,
  };
}

describeShells((shell) => {
  test('input arrives whole and ends, and the two outputs stay apart', async () => {
    const { feed, follow, text } = await start(shell, 'cat; echo done >&2; exit 3', true);
    const pieces = [Buffer.from("-%s\\'\0\n"), randomBytes(300_000), randomBytes(10)];
    const [exit] = await Promise.all([follow(), feed(Readable.from(pieces))]);
    expect([exit, text('stderr')]).toEqual([3, 'done\n']);
    expect(text('stdout') === Buffer.concat(pieces).toString('latin1')).toBe(true);
  });

  test('a command that handles a signal still has its streams, and need not read all its input', async () => {
    const command = "trap 'echo bye >&2; exit 9' TERM; echo ready; while :; do sleep 0.1; done";
    const { job, follow, text } = await start(shell, command, true);
    const exit = follow();
    await expect.poll(() => text('stdout')).toBe('ready\n');
    await job.kill('SIGTERM');
    expect([await exit, text('stderr')]).toEqual([9, expect.stringMatching(/bye\n$/)]);
  });
});

describeShells(
  (shell) => {
    test('output that nobody reads yet waits, and none is dropped', async () => {
      const { job, follow, text, gaps } = await start(shell, 'head -c 150000000 /dev/zero >&2');
      const files = () => (existsSync(`${job.folder}/stderr/out.0`) ? readdirSync(`${job.folder}/stderr`) : []);
      await expect.poll(() => files().filter((name) => name.startsWith('out.')).length).toBe(32);
      expect([await follow(), text('stderr').length, gaps]).toEqual([0, 150_000_000, []]);
      expect(files().length).toBeLessThan(16);
    });

    test('a command can open /dev/stdin after its input has ended', async () => {
      const { feed, follow, text } = await start(shell, 'cat; cat /dev/stdin; echo done >/dev/stderr', true);
      const [exit] = await Promise.all([follow(), feed(Readable.from([Buffer.from('in')]))]);
      expect([exit, text('stdout'), text('stderr')]).toEqual([0, 'in', 'done\n']);
    });

    test('a process in the background that holds the output is not waited for', async () => {
      const { job, follow, text } = await start(shell, 'sleep 600 & echo out; echo err >&2');
      expect([await follow(), text('stdout'), text('stderr'), job.state.closed]).toEqual([0, 'out\n', 'err\n', false]);
    });
  },
  { only: ['dash'] },
);
