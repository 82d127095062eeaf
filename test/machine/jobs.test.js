import { spawn } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { which, writeScript } from '../../lab/programs.js';
import { newMarker, readAll, removeSpool, runJob, sleeperPids, sleepers } from '../support/jobs.js';
import { describeShells } from '../support/shells.js';

const RELEASED_SPOOLS = new URL('../fixtures/released-spools', import.meta.url);

describeShells((shell) => {
  const start = (shellCommand, more, machine = shell.machine) =>
    machine.startJob({ shellCommand, cwd: shell.home, label: shellCommand, ...more });
  const run = (command, more) => runJob(shell.machine, command, { cwd: shell.home, ...more });
  const until = (check) => expect.poll(check, { interval: 50 });

  test('a job returns its exit code and both streams, with bytes and arguments unchanged', async () => {
    await shell.machine.checkJobs();
    expect((await shell.machine.loginEnvironment()).problem).toBeUndefined();
    expect(await run('echo a; echo b >&2; exit 3')).toEqual({ exit: 3, output: 'a\nb\n' });
    expect(await run('kill -9 $$')).toEqual({ exit: 137, output: '' });
    expect(await run(String.raw`printf ' a\\\000b\n\n'`)).toEqual({ exit: 0, output: ' a\\\0b\n\n' });
    const awkward = "' $x `y` \\ \n 日本";
    const argv = ['sh', '-c', 'printf %s "$1$GIVEN"; cat; pwd', 'sh', awkward];
    const cwd = shell.newFolder();
    expect((await run(argv, { cwd, env: { GIVEN: awkward } })).output).toBe(`${awkward}${awkward}${cwd}\n`);
    const long = (await run('seq 100000')).output;
    expect([long.length, long.slice(-7)]).toEqual([588_895, '100000\n']);
    await expect(start('true', { cwd: join(cwd, 'gone') })).rejects.toMatchObject({ code: 'not-found' });
  });

  test('a job takes input, is listed, is followed by another envhop, and ends on Ctrl-C', async () => {
    const job = await start('read -r line; printf "%s\\n" "got $line"; sleep 600; echo late', { input: true });
    await job.write(Buffer.from('-100% \\n\n'));
    await until(() => readAll(job)).toBe('got -100% \\n\n');
    const other = shell.newMachines().to(job.target);
    const listed = (await other.listJobs()).jobs.find(({ id }) => id === job.id);
    expect(listed).toMatchObject({ running: true, detached: false, command: expect.stringMatching(/^read -r/) });
    const followed = other.jobAt(listed);
    const exit = followed.follow({ live: true, read: () => readAll(followed).then(() => false) });
    await job.interrupt();
    expect(await exit).toBe(['busybox'].includes(shell.name) ? 143 : 130);
    expect(await readAll(job)).not.toContain('late');
  });

  test('ending a job ends its children, its orphans and what ignores signals, and no other job', async () => {
    const [marker, other] = [newMarker(), newMarker()];
    await start(`sleep ${other}`);
    const job = await start(`(sleep ${marker} &); (trap '' TERM HUP; sleep ${marker}) & sleep ${marker}; echo late`);
    await until(() => sleepers(marker)).toBe(3);
    await job.end();
    await until(() => sleepers(marker)).toBe(0);
    expect([sleepers(other), await readAll(job)]).toEqual([1, expect.not.stringContaining('late')]);
  });

  test('closing ends jobs and hangs up on what they left, but spares nohup and detached jobs', async () => {
    const machines = shell.newMachines();
    const machine = machines.to(shell.machine.target);
    const markers = Array.from({ length: 4 }, newMarker);
    const [plain, behind, nohup, detached] = markers;
    await start(`sleep ${plain}`, {}, machine);
    await runJob(machine, `{ sleep ${behind} & (trap '' HUP; exec sleep ${nohup}) & } >/dev/null 2>&1`, {
      cwd: shell.home,
    });
    const kept = await start(`sleep ${detached}`, { detached: true }, machine);
    await until(() => markers.map(sleepers)).toEqual([1, 1, 1, 1]);
    await machines.close();
    await until(() => markers.map(sleepers)).toEqual([0, 0, 1, 1]);
    await shell.machine.jobAt(kept).end();
    for (const pid of sleeperPids(nohup)) process.kill(pid);
    await until(() => markers.map(sleepers)).toEqual([0, 0, 0, 0]);
  });

  test('a job goes on when its link is lost, and the next link hears of its end', async () => {
    const cwd = shell.newFolder();
    const job = await start('echo one; until [ -e go ]; do sleep 0.05; done; echo two; exit 4', { cwd });
    await shell.machine.close();
    await until(() => readAll(job)).toBe('one\n');
    writeFileSync(join(cwd, 'go'), '');
    expect([await job.follow({ read: async () => false }), await readAll(job)]).toEqual([4, 'one\ntwo\n']);
  });

  test('the spools of the first release are listed, read and ended', async () => {
    cpSync(RELEASED_SPOOLS, shell.tmp, { recursive: true });
    // Its old number may be any thread's by now. This one is a process's for certain, and is no runner's.
    const old = join(shell.tmp, 'envhop-jobs1-1c8f618b046c/0d19d856/pid.');
    renameSync(`${old}18014`, `${old}${process.pid}`);
    const listed = async () => {
      const { jobs } = await shell.machine.listJobs();
      return ['6e11eef9', '0d19d856'].map((wanted) => jobs.find(({ id }) => id === wanted));
    };
    const [ended, stopped] = await listed();
    expect([ended, stopped]).toMatchObject([
      { running: false, exit: 4, detached: true, command: expect.stringContaining('one; echo two') },
      { running: false, exit: undefined },
    ]);
    expect(await readAll(shell.machine.jobAt(ended))).toBe('one\ntwo\n');

    // Its own runner brings the second to life again, in a process group of its own.
    const { folder } = stopped;
    const marker = newMarker();
    writeFileSync(`${folder}/start`, readFileSync(`${folder}/start`, 'utf8').replace('271828182', marker));
    for (const name of readdirSync(folder)) if (/^(pid|out)\./.test(name)) rmSync(join(folder, name));
    const runner = spawn('sh', [join(folder, '../run'), folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    writeFileSync(`${folder}/pid.${runner.pid}`, '');
    runner.stdin.end('\n');
    await until(() => sleepers(marker)).toBe(1);
    const job = shell.machine.jobAt((await listed())[1]);
    await until(() => readAll(job)).toBe('waiting\n');
    expect((await listed())[1].running).toBe(true);
    await job.end();
    expect([await job.follow({ live: true, read: () => readAll(job).then(() => false) }), sleepers(marker)]).toEqual([
      143, 0,
    ]);
  });

  test('jobs outlive the deletion of their spool, and so does the login environment', async () => {
    const cwd = shell.newFolder();
    writeFileSync(join(shell.home, '.profile'), `${readFileSync(join(shell.home, '.profile'))}export KEPT=yes\n`);
    const machine = shell.newMachines().to(shell.machine.target);
    const marker = newMarker();
    const sleeper = await start(`sleep ${marker}`, {}, machine);
    const job = await start('echo one; until [ -e go ]; do sleep 0.05; done; echo two; exit 4', { cwd }, machine);
    await until(() => readAll(job)).toBe('one\n');
    const spool = dirname(job.folder);
    expect([dirname(spool), basename(spool)]).toEqual([shell.tmp, expect.stringMatching(/^envhop-jobs1-/)]);
    removeSpool(spool);

    expect(await runJob(machine, 'echo $KEPT', { cwd })).toEqual({ exit: 0, output: 'yes\n' });
    expect(await job.follow({ read: () => readAll(job).then(Boolean), ms: 0 })).toBeUndefined();
    writeFileSync(join(cwd, 'go'), '');
    expect([await job.follow({ read: async () => false }), await readAll(job)]).toEqual([4, 'one\ntwo\n']);
    expect([job.remark, existsSync(job.outputFile)]).toEqual([undefined, true]);
    await sleeper.end();
    await until(() => sleepers(marker)).toBe(0);
  });
});

describeShells(
  (shell) => {
    const hide = (name) => {
      const path = join(shell.bin, name);
      renameSync(path, `${path}.hidden`);
      return () => renameSync(`${path}.hidden`, path);
    };

    test('the folders of ended jobs go: a large one at the next command, and small ones together', async () => {
      const machine = shell.newMachines().to(shell.machine.target);
      const folderOf = async (shellCommand) => {
        const job = await machine.startJob({ shellCommand, cwd: '/', label: 'test', skipLogin: true });
        await job.follow({ read: async () => false });
        await expect.poll(() => job.state.closed, { interval: 1 }).toBe(true);
        job.release();
        return job.folder;
      };
      const small = [];
      for (let count = 0; count < 20; count++) small.push(await folderOf('echo small'));
      expect(small.slice(0, 10).filter(existsSync)).toEqual([]);
      const large = await folderOf('seq 100000');
      for (const next of ['true', 'true']) await folderOf(next);
      expect(existsSync(large)).toBe(false);
    });

    test.for([
      ['wc', {}],
      ['script', { terminal: true }],
    ])('a job that lacked %s runs once that is installed', async ([program, more]) => {
      const machine = shell.newMachines().to(shell.machine.target);
      const install = hide(program);
      await expect(runJob(machine, 'true', more).finally(install)).rejects.toMatchObject({ code: 'missing-program' });
      expect(await runJob(machine, 'printf works', more)).toEqual({ exit: 0, output: 'works' });
    });

    test.for([[['setsid', 'perl']], [['setsid', 'perl', 'timeout']]])(
      'a job ends whole without %s',
      async ([names]) => {
        const restore = names.map(hide);
        const machine = shell.newMachines().to(shell.machine.target);
        const marker = newMarker();
        const shellCommand = `(sleep ${marker} &); sleep ${marker}; echo late`;
        const job = await machine.startJob({ shellCommand, cwd: '/', label: 'test', skipLogin: true });
        for (const install of restore) install();
        await expect.poll(() => sleepers(marker)).toBe(2);
        await job.interrupt();
        expect([await job.follow({ read: async () => false }), await readAll(job)]).toEqual([
          143,
          expect.not.stringContaining('late'),
        ]);
        await expect.poll(() => sleepers(marker)).toBe(0);
      },
    );
  },
  { only: ['dash'] },
);

describeShells(
  (shell) =>
    test('a detached job whose runner starts only after its envhop has closed keeps its command', async () => {
      const [setsid, hold] = [join(shell.bin, 'setsid'), join(shell.home, 'hold')];
      rmSync(setsid);
      writeFileSync(hold, '');
      const wait = `case $* in */run\\ *) while [ -e ${hold} ]; do sleep 0.05; done ;; esac`;
      writeScript(setsid, `${wait}\nexec ${which('setsid')} "$@"`);
      const machines = shell.newMachines();
      const job = { shellCommand: 'true', cwd: shell.home, label: 'late', detached: true };
      const { id } = await machines.to(shell.machine.target).startJob(job);
      await machines.close();
      rmSync(hold);
      const listed = async () => (await shell.machine.listJobs()).jobs.find((one) => one.id === id);
      await expect.poll(listed).toMatchObject({ command: 'late', exit: 0 });
    }),
  { only: ['dash'] },
);
