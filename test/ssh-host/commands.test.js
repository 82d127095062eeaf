import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import {
  BOX,
  IN_BOX,
  inContainer,
  needs,
  newContainer,
  newFolder,
  newWire,
  onHost,
  unique,
  WHERE,
} from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newSshPerson, resultOf } from './support.js';

const digest = (bytes) => createHash('sha1').update(bytes).digest('hex');

describe.concurrent('ssh NAME.envhop', () => {
  test('runs a line in a container with no sshd, with its input, both outputs and its exit code', async (context) => {
    needs(context, 'docker');
    const { expect } = context;
    const { ssh, log, processes } = newSshPerson({ gpu: IN_BOX.h1 }, context);
    const input = randomBytes(3e6);
    const line = `cat; { ${WHERE}; pwd; echo "$GREETING [$LANG]"; } >&2; exit 7`;
    const options = ['-o', 'SetEnv=GREETING="hello $there"', '-o', 'SendEnv=LANG'];
    const { bytes, stderr, code } = await ssh([...options, 'GPU.envhop', line], { input });
    expect({ stderr, code }).toEqual({ stderr: `at:${BOX.h1}\n/root\nhello $there []\n`, code: 7 });
    expect(digest(bytes)).toBe(digest(input));
    expect(await log()).toMatchObject([{ target: IN_BOX.h1, action: 'command', detail: line, result: 'exit 7' }]);
    await expect.poll(processes).toEqual([]);
  });

  test('keeps stdout and stderr whole when both wait for a slow reader, and ends when the reader does', async (context) => {
    const { shell, project } = newSshPerson({ box: 'ssh:h1' }, context);
    const both = `ssh box.envhop 'seq 900000 >&2 & seq 900000; wait' 2>errors | (sleep 1; cat >output)`;
    const { stdout } = await shell(`${both}; ssh box.envhop yes | head -n 1`);
    const numbers = digest(Array.from({ length: 900_000 }, (_, index) => `${index + 1}\n`).join(''));
    const got = ['output', 'errors'].map((name) => digest(readFileSync(join(project, name))));
    context.expect([...got, stdout]).toEqual([numbers, numbers, 'y\n']);
  });

  test('serves an editor: a shell that stays, commands beside it, keep-alives and signals', async (context) => {
    const { expect } = context;
    const person = newSshPerson({ box: 'ssh:h1' }, context);
    const { exec } = await person.connect('box.envhop');
    const lasting = await exec('sh');
    lasting.write('kept=yes; echo ready\n');
    expect(`${await once(lasting, 'data')}`).toBe('ready\n');
    lasting.pause();

    // More than the ten sessions that sshd allows on one login.
    const numbers = Array.from({ length: 14 }, (_, index) => index);
    const results = await Promise.all(numbers.map((number) => exec(`echo ${number}; exit ${number}`).then(resultOf)));
    expect(results).toEqual(numbers.map((number) => ({ stdout: `${number}\n`, stderr: '', code: number })));

    const waiting = await exec('trap "echo told; exit 3" TERM; cat; echo ready >&2; sleep 600 & wait');
    waiting.eof();
    await once(waiting.stderr, 'readable');
    // The library's own `signal` refuses once the input has ended.
    waiting._client._protocol.signal(waiting.outgoing.id, 'TERM');
    expect(await resultOf(waiting)).toEqual({ stdout: 'told\n', stderr: 'ready\n', code: 3 });

    lasting.end('echo "$kept"\n');
    expect(await resultOf(lasting)).toEqual({ stdout: 'yes\n', stderr: '', code: 0 });

    const alive = ['-T', '-o', 'ServerAliveInterval=1', '-o', 'ServerAliveCountMax=30', '-vvv', 'box.envhop'];
    const { stdout, stderr } = await person.ssh(alive, { input: `sleep 2; ${WHERE}\n` });
    expect(stdout).toBe('at:h1\n');
    // 82 answers a request that a server does not know, which is what a keep-alive is.
    expect(stderr).toContain('receive packet: type 82');
  });

  test('when ssh is ended, hangs up on what prints to it, and leaves what prints to a file', async (context) => {
    needs(context, 'docker');
    const container = await newContainer('h1', '--init', context);
    const { start, processes } = newSshPerson({ gpu: `ssh:h1>docker:${container}` }, context);
    const { child } = start(['ssh', 'gpu.envhop', 'sleep 701 >log & sleep 702']);
    const sleeping = async () => (await inContainer('h1', container, 'ps -o args')).match(/^sleep 70\d/gm)?.sort();
    await context.expect.poll(sleeping).toEqual(['sleep 701', 'sleep 702']);
    child.kill('SIGINT');
    await context.expect.poll(processes).toEqual([]);
    await context.expect.poll(sleeping).toEqual(['sleep 701']);
  });

  test('carries rsync and git', async (context) => {
    const { shell, project } = newSshPerson({ box: 'ssh:h1' }, context);
    const folder = await newFolder('h1');
    await onHost('h1', `git init -q --bare -b main ${folder}/repo.git`);
    writeFileSync(join(project, 'a file'), 'text\n');
    const steps = [
      `rsync -a 'a file' box.envhop:${folder}/`,
      'git init -q -b main && git add . && git -c user.name=Test -c user.email=test@example.org commit -qm First',
      `git push -q box.envhop:${folder}/repo.git main`,
      `git clone -q box.envhop:${folder}/repo.git clone`,
      `cat 'clone/a file'`,
    ];
    context.expect(await shell(steps.join(' && '))).toMatchObject({ code: 0, stdout: 'text\n', stderr: '' });
    context.expect(await onHost('h1', `cat '${folder}/a file'`)).toBe('text');
  });

  test('says why a name or a hop is of no use, and when the link breaks', async (context) => {
    const { expect } = context;
    const wire = await newWire('h1', {}, context);
    const { ssh, envhop, log } = newSshPerson({ box: wire.id, down: 'ssh:no-such-host.invalid' }, context);
    const failure = (pattern) => ({ code: 255, stdout: '', stderr: expect.stringMatching(pattern) });
    expect(await ssh(['gpu.envhop', 'true'])).toMatchObject(
      failure(/^envhop: "gpu" is not under \[names\].*box, down/),
    );
    expect(await ssh(['down.envhop', 'true'])).toMatchObject(failure(/^envhop: .*the host name is unknown/));
    expect(await ssh(['-o', 'ExitOnForwardFailure=yes', '-NR', '8000:localhost:8000', 'box.envhop'])).toMatchObject(
      failure(/^envhop: ssh -R does not work here/),
    );
    const folder = await newFolder('h1');
    const running = ssh(['box.envhop', `touch ${folder}/started; while echo >&2; do sleep 1; done`]);
    await expect.poll(() => onHost('h1', `ls ${folder}`)).toBe('started');
    wire.cut();
    expect(await running).toMatchObject(failure(/^envhop: .*link to ssh:h1/m));
    expect(await log()).toHaveLength(1);
    // It would enter the target behind the name with no grant for that.
    expect((await envhop(['exec', 'ssh:box.envhop', '--', 'true'])).stderr).toContain('write its short name alone');
  });

  test("from an agent's shell needs a grant, for the connection and for each later command", async (context) => {
    const { expect } = context;
    const person = newSshPerson({ here: 'local' }, context);
    const mark = join(person.home, unique('ran'));
    const agent = { ENVHOP_AGENT: '/no/launcher' };
    const refused = await person.ssh(['here.envhop', `touch ${mark}`], { env: agent });
    expect(refused).toMatchObject({ code: 255, stderr: expect.stringContaining('needs a grant') });

    await person.envhop(['allow', 'local']);
    const { exec } = await person.connect('here.envhop', agent);
    expect(await exec('echo granted').then(resultOf)).toEqual({ stdout: 'granted\n', stderr: '', code: 0 });
    await person.envhop(['deny', 'local']);
    expect(await exec(`touch ${mark}`).then(resultOf)).toMatchObject({
      code: 255,
      stderr: expect.stringMatching(/denied/),
    });
    expect(existsSync(mark)).toBe(false);
    expect((await person.log()).filter(({ action }) => action === 'command')).toMatchObject([
      { detail: 'echo granted', result: 'exit 0' },
      { detail: `touch ${mark}`, decision: 'refused' },
    ]);
  });

  test.for([
    ['a host, which makes it', 'ssh:h1', 'nothing'],
    ['a BusyBox container, which cannot make one', IN_BOX.h1, 'docker'],
  ])('gives a terminal that follows the window in %s', async ([, id, need], context) => {
    needs(context, 'tmux', need);
    const terminal = inTerminal(newSshPerson({ gpu: id }, context), 'TERM=vt220 ssh gpu.envhop');
    await terminal.answer(/[$#]$/, 'echo "$TERM $(stty size)"');
    await terminal.sees(/^vt220 50 150$/m);
    terminal.tmux('resize-window', '-x', '100', '-y', '30');
    terminal.type('until [ "$(stty size)" = "30 100" ]; do sleep 0.1; done; sh -c "echo re\'\'sized; exec sleep 600"');
    await terminal.sees(/^resized$/m);
    terminal.press('C-c');
    await terminal.answer(/\^C.*[$#]$/s, 'exit 9');
    await terminal.sees(/exited with 9$/);
  });

  test("leaves Ctrl-C to sftp, and the terminal's modes to the shell that comes next", async (context) => {
    needs(context, 'tmux');
    const person = newSshPerson({ box: 'ssh:h1' }, context);
    const next = 'stty -echo; echo next; read -r _; stty -a';
    const terminal = inTerminal(person, `trap : INT; sftp box.envhop; ${next}`);
    await terminal.sees(/sftp>$/);
    terminal.press('C-c');
    await terminal.answer(/sftp>.*\nsftp>$/, 'ls -1 /etc/passwd');
    await terminal.answer(/^\/etc\/passwd\nsftp>$/m, 'bye');
    await terminal.sees(/next$/);
    await context.expect.poll(() => person.processes().filter(({ command }) => /ssh-proxy/.test(command))).toEqual([]);
    terminal.press('Enter');
    await terminal.sees(/ -echo .*exited with 0$/s);
  });

  test('ends a terminal in a container when its window closes', async (context) => {
    needs(context, 'docker');
    const container = await newContainer('h1', '--init', context);
    const { exec } = await newSshPerson({ gpu: `ssh:h1>docker:${container}` }, context).connect('gpu.envhop');
    const channel = await exec('sleep 703; true', { pty: true });
    const running = () => inContainer('h1', container, 'ps -o args');
    await context.expect.poll(running).toMatch(/^sleep 703/m);
    channel.close();
    await context.expect.poll(running).not.toContain('sleep 703');
  });
});
