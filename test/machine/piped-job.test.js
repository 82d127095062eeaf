import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { PipedJob, pipeFolder } from '../../src/machine/piped-job.ts';
import { Reconnector } from '../../src/machine/reconnector.ts';
import { removeSpool } from '../support/jobs.js';
import { describeShells } from '../support/shells.js';

const nextLine = async (pipe) => (await pipe.output.until('\n', Infinity))?.toString();

function isAlive(pid) {
  try {
    return (
      process.kill(pid, 0) && !(existsSync('/proc/self') && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')))
    );
  } catch {
    return false;
  }
}

describeShells((shell) => {
  /** In an envhop of its own, whose link and files the test may break. */
  async function start({ onTestFinished }, argv, more) {
    const machines = shell.newMachines();
    const machine = machines.to(shell.machine.target);
    const reconnector = new Reconnector(machines, machine, (await machine.open()).identity);
    const cwd = shell.newFolder();
    const pipe = await PipedJob.start(reconnector, { argv, cwd, label: 'test', skipLogin: true, ...more });
    onTestFinished(() => pipe.stop().finally(() => reconnector.stop()));
    const echo = (text) => {
      pipe.write(`${text}\n`);
      return nextLine(pipe);
    };
    const pid = () => Number(readFileSync(join(pipeFolder(pipe.job.folder), 'pid'), 'utf8'));
    return { pipe, cwd, echo, pid, breakLink: async () => (await reconnector.machine()).close() };
  }

  test.concurrent('each byte crosses once and in order, through lost links, and old output is removed', async (context) => {
    const { pipe, breakLink } = await start(context, ['cat']);
    // A file holds up to 2 MB, and the reader acknowledges each MB. So only past 3 MB must the first file go.
    const lines = Array.from({ length: 40 }, (_, index) => `${index} ${`-n \\c '%s" $x `.repeat(6000)}`);
    for (const line of lines) pipe.write(`${line}\n`);
    for (const [index, line] of lines.entries()) {
      expect((await nextLine(pipe)) === line, `line ${index}`).toBe(true);
      if (index % 20 === 1) await breakLink();
    }
    await context.expect.poll(() => readdirSync(pipeFolder(pipe.job.folder))).not.toContain('out.0');
  });

  test.concurrent('the output ends when the program does', async (context) => {
    const { pipe, echo } = await start(context, ['sh', '-c', 'read -r word; echo "got $word"']);
    expect([await echo('a'), await nextLine(pipe), pipe.ending]).toEqual(['got a', undefined, 'ended']);
  });

  test.concurrent('input waits for a job that is slow to start', async (context) => {
    const late = ['sh', '-c', 'sleep 1; exec "$@"', 'sh'];
    const { echo } = await start(context, ['cat'], { skipLogin: false, sandboxer: { argv: late } });
    expect(await echo('early')).toBe('early');
  });

  test.concurrent('when its files are removed, a message comes back, and the program can still be reached', async (context) => {
    const { pipe, echo, pid } = await start(context, ['cat']);
    expect(await echo('before')).toBe('before');
    const program = pid();
    removeSpool(dirname(pipe.job.folder));
    const returned = new Promise((resolve) => {
      pipe.onFilesMissing = resolve;
    });
    pipe.write('returned\n');
    const next = nextLine(pipe);
    expect(await returned).toEqual(['returned\n']);
    pipe.write('after\n');
    expect([await next, await echo('again')]).toEqual(['after', 'again']);
    await pipe.stop();
    await context.expect.poll(() => isAlive(program)).toBe(false);
  });

  test.concurrent('with nobody attached, it lasts for as long as the program has a child', async (context) => {
    const wait = `sh -c 'echo started; until [ -e done ]; do sleep 1; done'; exec cat`;
    const { pipe, cwd, pid } = await start(context, ['sh', '-c', wait]);
    expect(await nextLine(pipe)).toBe('started');
    pipe.detach();
    await pipe.job.wait(2500);
    expect(isAlive(pid())).toBe(true);
    const program = pid();
    writeFileSync(join(cwd, 'done'), '');
    await context.expect.poll(() => isAlive(program)).toBe(false);
  });
});
