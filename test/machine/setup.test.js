import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { runSetup, withSetup } from '../../src/machine/setup.ts';
import { readAll, runJob } from '../support/jobs.js';
import { describeShells } from '../support/shells.js';

describeShells((shell) => {
  const run = (text, more) => runSetup(shell.machine, text, { cwd: shell.home, label: 'setup', ...more });

  test('a setup runs once, and what it exported, unset and put on PATH holds for a line and for a program', async () => {
    const folder = shell.newFolder();
    mkdirSync(join(folder, 'b in'));
    writeScript(join(folder, 'b in/tool'), 'echo tool');
    const text = `echo once >>ran; PATH="$PWD/b in:$PATH"; export ODD="it's $# \\$x\nline"; unset GONE; umask 027; set -eu`;
    const env = withSetup({ GONE: 'x' }, await run(text, { cwd: folder, env: { GONE: 'x' } }));
    const shown = await runJob(shell.machine, 'tool; echo "$ODD" ${GONE-gone} ${ENVHOP_SETUP-}; umask', { env });
    expect(shown.output).toMatch(/^tool\nit's 0 \$x\nline gone\n0*27\n$/);
    expect(await runJob(shell.machine, ['tool'], { env })).toEqual({ exit: 0, output: 'tool\n' });
    expect(readFileSync(join(folder, 'ran'), 'utf8')).toBe('once\n');
  });

  test('a setup that fails or exits says so, with its output masked', async () => {
    const secret = { env: { TOKEN: 'hunter22' }, masked: ['hunter22'] };
    await expect(run('echo "bad $TOKEN" >&2; false', secret)).rejects.toThrow('it ended with 1.\nbad ********');
    await expect(run('export A=1; exit')).rejects.toThrow('it ended its shell.');
  });

  test("a masked value is held back while only its beginning is there, and is gone from the job's files", async () => {
    const cwd = shell.newFolder();
    const shellCommand = 'printf "a hunt"; until [ -e go ]; do sleep 0.1; done; printf "er22 hun"';
    const spec = { shellCommand, cwd, label: 'test', env: { TOKEN: 'hunter22' }, masked: ['hunter22'] };
    const job = await shell.machine.startJob(spec);
    await expect.poll(() => readAll(job)).toBe('a ');
    expect(readFileSync(join(job.folder, 'start'), 'utf8')).toBe('');
    mkdirSync(join(cwd, 'go'));
    await job.wait(60_000);
    expect(await readAll(job)).toBe('a ******** hun');
  });
});

describeShells(
  (shell) => {
    test("in bash a setup's functions and aliases hold too, unless they are too many", async () => {
      const run = (text) => runSetup(shell.machine, text, { cwd: '/', label: 'setup' });
      const env = withSetup({}, await run('greet() { echo "hi $1"; }; export -f greet; alias g="greet alias"'));
      expect((await runJob(shell.machine, 'g; bash -c "greet child"', { env })).output).toBe('hi alias\nhi child\n');
      const big = await run('export A=1; eval "f() { : $(printf %070000d 0); }"');
      expect(big).toEqual({ text: 'export A=1', problem: expect.stringContaining('only its variables') });
    });
  },
  { only: ['dash', 'mac'] },
);
