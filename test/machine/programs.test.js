// What every Machine does with programs, under each shell.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { machine as cpu, type, userInfo } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { HOP_KINDS } from '../../src/hops/kinds.ts';
import { LOCAL } from '../../src/hops/target.ts';
import { describeShells } from '../support/shells.js';

const ODD = `it's "$HOME" \`id\` \\ * ~ -- 日本\n\n`;
const PIECES = [...`'"\\$\`*?[]{}()<>|&;#~!=%^ \t\r\n\x01\x7f\x81\u00a0aé日`, '--', '-n', '\\n', '$(id)', '\\\n'];
const WORDS = fc.sample(fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12 }), { seed: 1, numRuns: 200 });

const sh = (script, ...args) => ['sh', '-c', script, 'sh', ...args];
const plain = ({ status, stdout, stderr }) => ({ status, stdout: `${stdout}`, stderr: stderr.trimEnd() });

/** Starts a child, prints its id, and waits for it. */
const WITH_CHILD = sh('sleep 600 & echo $!; wait');
/** The same, but into a file, for an operation that shows no output until its end. */
const notingChild = (file, then = 'wait') => sh(`sleep 600 & echo $! >"$1.part"; mv "$1.part" "$1"; ${then}`, file);

/** A process whose parent is gone stays a zombie until process 1 gets to it. */
const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync('/bin/ps', ['-o', 'stat=', '-p', `${pid}`.trim()]).stdout);

describeShells((shell) => {
  describe.each(['run', 'runLong'])('%s', (operation) => {
    const run = async (...args) => plain(await shell.machine[operation](...args));

    test('each argument arrives as it is', async () => {
      const { stdout } = await run(sh('for word; do printf "%s\\000" "$word"; done', ODD, '', ...WORDS));
      expect(stdout.split('\0').slice(0, -1)).toEqual([ODD, '', ...WORDS]);
    });

    test('the status and both outputs are kept apart, and there is no input', async () => {
      const result = await run(sh('cat; printf "out\\n\\n"; echo err >&2; exit 255'));
      expect(result).toEqual({ status: 255, stdout: 'out\n\n', stderr: 'err' });
    });

    test('every byte of the output comes back', async () => {
      const [file, bytes] = [join(shell.newFolder(), 'bytes'), randomBytes(300_000)];
      writeFileSync(file, bytes);
      expect((await shell.machine[operation](['cat', file])).stdout.equals(bytes)).toBe(true);
    });

    test('a folder and variables are data, and hold for that command alone', async () => {
      const cwd = join(shell.newFolder(), ODD);
      mkdirSync(cwd);
      const show = sh('pwd; printf "%s|%s" "${ONE-unset}" "${TWO-unset}"');
      expect((await run(show, { cwd, env: { ONE: ODD, TWO: '' } })).stdout).toBe(`${cwd}\n${ODD}|`);
      expect((await run(show)).stdout).toBe(`${process.cwd()}\nunset|unset`);
    });

    test('nothing runs if its folder is missing', async () => {
      const cwd = join(shell.newFolder(), 'missing');
      const { status, stdout, stderr } = await run(['echo', 'ran'], { cwd });
      expect({ failed: status !== 0, stdout }).toEqual({ failed: true, stdout: '' });
      expect(stderr).toContain(cwd);
    });

    test('a program that is missing, may not be run or is killed has its usual status', async () => {
      const file = join(shell.newFolder(), 'plain');
      writeFileSync(file, 'echo ran\n');
      const commands = [['no-such-program'], ['-l'], [file], sh('kill -9 $$')];
      const results = await Promise.all(commands.map((command) => run(command)));
      expect(results.map(({ status }) => status)).toEqual([127, 127, 126, 137]);
    });

    test('the programs folder is searched after PATH', async () => {
      const programsFolder = shell.newFolder();
      for (const name of ['extra', 'uname']) writeScript(join(programsFolder, name), 'echo mine');
      expect((await run(['extra'], { programsFolder })).stdout).toBe('mine\n');
      expect((await run(['uname'], { programsFolder })).stdout).toBe(`${type()}\n`);
    });
  });

  test('requests that are sent together each get their own answer', async () => {
    const words = Array.from({ length: 20 }, (_, index) => `${index}`);
    const results = await Promise.all(words.map((word) => shell.machine.run(sh('printf "$1"; exit "$1"', word))));
    expect(results.map(({ status, stdout }) => `${status} ${stdout}`)).toEqual(words.map((word) => `${word} ${word}`));
  });

  describe('runLong', () => {
    test('gives a command its input, which it need not read', async () => {
      const input = randomBytes(1 << 20);
      expect((await shell.machine.runLong(['cat'], { input })).stdout.equals(input)).toBe(true);
      expect((await shell.machine.runLong(['true'], { input })).status).toBe(0);
    });

    test('takes output up to its limit, and beyond that fails and ends the command', async () => {
      expect(`${(await shell.machine.runLong(['printf', '12345'], { maxBytes: 5 })).stdout}`).toBe('12345');
      const file = join(shell.newFolder(), 'pid');
      const flood = shell.machine.runLong(notingChild(file, 'printf 123456; wait'), { maxBytes: 5 });
      await expect(flood).rejects.toMatchObject({ code: 'over-limit' });
      await expect.poll(() => isRunning(readFileSync(file))).toBe(false);
    });

    test('an abort ends the command and its children, and rejects with the reason', async () => {
      const [file, controller] = [join(shell.newFolder(), 'pid'), new AbortController()];
      const running = shell.machine.runLong(notingChild(file), { signal: controller.signal });
      await expect.poll(() => existsSync(file)).toBe(true);
      expect(isRunning(readFileSync(file))).toBe(true);
      controller.abort(new Error('enough'));
      await expect(running).rejects.toThrow('enough');
      await expect.poll(() => isRunning(readFileSync(file))).toBe(false);
    });

    test('starts nothing once it is aborted', async () => {
      const file = join(shell.newFolder(), 'ran');
      const signal = AbortSignal.abort(new Error('enough'));
      await expect(shell.machine.runLong(['touch', file], { signal })).rejects.toThrow('enough');
      expect(existsSync(file)).toBe(false);
    });
  });

  describe('spawn', () => {
    test('a command converses while the link answers other requests', async () => {
      const child = await shell.machine.spawn(
        sh('while read -r line; do echo "got $line"; done; echo bye >&2; exit 3'),
      );
      const stderr = text(child.stderr);
      child.stdin.write('one\n');
      expect(`${await child.stdout.until('\n', 100)}`).toBe('got one');
      await shell.machine.ping();
      child.stdin.end();
      expect([await child.status, await stderr]).toEqual([3, 'bye\n']);
    });

    test('a signal reaches the command and its children, and no other command', async () => {
      const [child, other] = await Promise.all([shell.machine.spawn(WITH_CHILD), shell.machine.spawn(['cat'])]);
      for (const { stderr } of [child, other]) stderr.resume();
      const pid = await child.stdout.until('\n', 100);
      await child.kill('SIGTERM');
      expect(await child.status).toBe(143);
      await expect.poll(() => isRunning(pid)).toBe(false);
      other.stdin.end();
      expect(await other.status).toBe(0);
    });

    test('a command can trap an interrupt', async () => {
      const child = await shell.machine.spawn(sh('trap "exit 9" INT; echo up; while :; do sleep .05; done'));
      child.stderr.resume();
      await child.stdout.until('\n', 100);
      await child.kill('SIGINT');
      expect(await child.status).toBe(9);
    });

    test('a command that is let go sees its input end', async () => {
      const file = join(shell.newFolder(), 'ended');
      const child = await shell.machine.spawn(sh('echo up; cat; : >"$1"', file));
      await child.stdout.until('\n', 100);
      child.destroy();
      await expect.poll(() => existsSync(file)).toBe(true);
    });
  });

  describe('prepareTerminal', () => {
    const start = ({ argv: [program, ...args] }) => `${spawnSync(program, args).stdout}`;

    test('its argv runs the command in its folder, and the status can be asked for afterwards', async () => {
      const cwd = shell.newFolder();
      const prepared = await shell.machine.prepareTerminal(sh('pwd; printf %s "$1"; exit 7', ODD), { cwd });
      expect(start(prepared)).toBe(`${cwd}\n${ODD}`);
      expect(await prepared.status()).toBe(7);
    });

    test("a command that never ran does not have an earlier one's status", async () => {
      start(await shell.machine.prepareTerminal(sh('exit 7')));
      expect(await (await shell.machine.prepareTerminal(['true'])).status()).toBeUndefined();
    });

    test('variables are in no argument, and their file is private and goes at the start', async () => {
      const prepared = await shell.machine.prepareTerminal(sh('printf %s "$SECRET"'), { env: { SECRET: 'hunter2' } });
      const file = prepared.argv.at(-1);
      expect(prepared.argv.join(' ')).not.toContain('hunter2');
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect(start(prepared)).toBe('hunter2');
      expect(existsSync(file)).toBe(false);
    });
  });

  test("findProgram gives a program's path, and nothing for a missing one or a word of the shell's", async () => {
    writeScript(join(shell.bin, 'a tool'), ':');
    const found = await Promise.all(
      ['a tool', 'no-such', '-v', 'cd', 'if'].map((name) => shell.machine.findProgram(name)),
    );
    expect(found).toEqual([join(shell.bin, 'a tool'), undefined, undefined, undefined, undefined]);
  });

  test('listCandidates gives what a client lists, or its trouble, and passes over a client that is missing', async () => {
    const list = () => shell.machine.listCandidates(HOP_KINDS.filter(({ kind }) => kind === 'docker'));
    expect(await list()).toEqual([]);
    writeScript(join(shell.bin, 'docker'), 'echo "app|busybox"');
    expect(await list()).toMatchObject([
      { kind: 'docker', found: [{ target: { id: 'docker:app' }, note: 'busybox' }] },
    ]);
    writeScript(join(shell.bin, 'docker'), 'echo "out of order" >&2; exit 1');
    expect(await list()).toEqual([{ kind: 'docker', found: [], problem: expect.stringContaining('out of order') }]);
  });

  describe('a machine', () => {
    test('knows its target, and has a private scratch folder until it is closed', async () => {
      const machine = shell.newMachines().to(LOCAL);
      const { facts } = await machine.open();
      expect(machine).toMatchObject({ target: LOCAL, parent: undefined, failure: undefined });
      expect(facts).toMatchObject({ os: type(), cpu: cpu(), user: userInfo().username, home: shell.home });
      expect(facts).toMatchObject({ cwd: process.cwd(), shell: existsSync(join(shell.bin, 'bash')) ? 'bash' : 'sh' });
      expect(facts.scratch.startsWith(shell.tmp)).toBe(true);
      expect(statSync(facts.scratch).mode & 0o777).toBe(0o700);
      await machine.close();
      expect(existsSync(facts.scratch)).toBe(false);
    });

    test('whose shell is killed stays failed, and another takes its place', async () => {
      const machines = shell.newMachines();
      const machine = machines.to(LOCAL);
      const { lost } = await machine.open();
      await expect(machine.run(sh('kill -9 0'))).rejects.toMatchObject({ code: 'link-lost' });
      expect(machine.failure).toBe(await lost);
      await expect(machine.ping()).rejects.toMatchObject({ code: 'link-lost' });
      expect(machines.to(LOCAL)).not.toBe(machine);
      expect((await machines.to(LOCAL).run(['true'])).status).toBe(0);
    });
  });
});
