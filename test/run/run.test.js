// `envhop run` in a host's lasting copy, as a person types it.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync } from 'node:fs';
import { test } from 'vitest';
import { newHostAccount } from '../support/host-account.js';
import { needs, newAlias, newWire, WHERE } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newGate, newProject } from './support.js';

test.concurrent('a command that fails gets its input, and its output, changes and artifacts come home', async (context) => {
  const { expect } = context;
  const { person, here, run } = newProject(context, { 'src/out/old.png': 'mine' });
  here.git('init', '-q');
  const input = randomBytes(1_000_000);
  const script = 'cat; cat a >&2; echo b >>a; mkdir out; for f in old.png new.png log; do echo 1 >out/$f; done; exit 3';
  const flags = ['ssh:h1', '--artifact', 'out/*.png', '--artifact', '*.typo'];
  const { code, bytes, stderr } = await run(flags, script, { input, cwd: here.at('src') }).result;
  expect([code, bytes.equals(input)], stderr).toEqual([3, true]);
  expect(stderr.replace(/h1:.*/, 'h1:COPY').split('\n')).toEqual([
    'envhop: Sent 2 files to ssh:h1:COPY',
    'a',
    'envhop: 1 file came home from ssh:h1',
    '  changed  src/a',
    'envhop: 2 artifacts came home from ssh:h1; envhop undo puts back what was here',
    '  added    src/out/new.png',
    '  changed  src/out/old.png',
    'envhop: No file in ssh:h1 matches the artifact *.typo',
    '',
  ]);
  const pictures = { 'src/out/old.png': '1\n', 'src/out/new.png': '1\n' };
  expect(here.read()).toEqual({ '.gitignore': 'out/\n', 'src/a': 'a\nb\n', ...pictures });

  // The copy is still warm. An ignored folder is made there, since the command must not run in another.
  mkdirSync(here.at('out'));
  const again = await run(['ssh:h1'], 'cat ../src/out/log; basename "$PWD"', { cwd: here.at('out') }).result;
  expect([again.code, again.stdout, again.stderr]).toEqual([0, '1\nout\n', '']);
  await person.envhop(['undo']);
  expect(here.read()).toEqual({ '.gitignore': 'out/\n', 'src/a': 'a\n', 'src/out/old.png': 'mine' });
  expect(readdirSync(`${person.env.ENVHOP_HOME}/runs`)).toEqual([]);
});

test.concurrent('what was saved here meanwhile is kept, and a conflict exits with 1', async (context) => {
  const { expect } = context;
  const [{ here, run }, gate] = [newProject(context), await newGate(context)];
  const first = run(
    ['ssh:h1', '--artifact=.'],
    `echo started; ${gate.wait}; mkdir out; echo theirs | tee src/a out/x.csv`,
  );
  await first.says(/started/);
  here.write({ 'src/a': 'ours\n', 'out/x.csv': 'ours\n' });
  await gate.open();
  const { code, stderr } = await first.result;
  const [, beside] = /Kept yours: out\/x\.csv: .* is (out\/x\.\w{8}\.csv)/.exec(stderr) ?? [];
  expect([code, stderr]).toEqual([1, expect.stringContaining('Conflict: src/a')]);
  expect(here.read()).toMatchObject({ 'src/a': 'ours\n', 'out/x.csv': 'ours\n', [beside]: 'theirs\n' });
  expect(await run(['ssh:h1'], 'echo ran').result).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/Nothing ran.*Conflict: src\/a/s),
  });
});

test.concurrent('a signal reaches the command, a second ends it, and its results come home', async (context) => {
  const { expect } = context;
  const [{ here, run }, gate] = [newProject(context), await newGate(context)];
  const polite = run(['ssh:h1'], `trap 'echo saved >src/a; exit 7' TERM; echo ready; ${gate.wait}`);
  await polite.says(/ready/);
  polite.child.kill('SIGTERM');
  expect([(await polite.result).code, here.read()['src/a']]).toEqual([7, 'saved\n']);

  const deaf = run(
    ['ssh:h1'],
    `trap 'echo heard >src/a; echo heard' INT; trap '' TERM; echo ready; while :; do sleep 0.1; done`,
  );
  await deaf.says(/ready/);
  deaf.child.kill('SIGINT');
  await deaf.says(/heard/);
  deaf.child.kill('SIGINT');
  expect([(await deaf.result).code, here.read()['src/a']]).toEqual([137, 'heard\n']);
});

test.concurrent('a reader that has had enough ends the command, and 2>&1 keeps the order', async (context) => {
  const { person, here } = newProject(context);
  const script = 'echo b >src/a; echo 1; echo 2 >&2; echo 3; while sleep 0.1; do echo more; done';
  const { stdout, stderr } = await person.shell(
    `{ envhop run ssh:h1 -- sh -c '${script}' 2>&1; echo "exit $?" >&2; } | head -n 4`,
  );
  context.expect([stdout.split('\n').slice(1), stderr]).toEqual([['1', '2', '3', ''], 'exit 141\n']);
  context.expect(here.read()['src/a']).toBe('b\n');
});

test.concurrent('it survives a lost link, and after one that stays lost --attach finishes it', async (context) => {
  const { expect } = context;
  const { person, here, run } = newProject(context);
  const [wire, first, second] = await Promise.all([newWire('h1', {}, context), newGate(context), newGate(context)]);
  const survivor = run([wire.id], `echo 1; echo e1 >&2; ${first.wait}; echo 2; echo e2 >&2; echo b >src/a`);
  await survivor.says(/^e1$/m);
  wire.setDown(true);
  wire.cut();
  await survivor.says(/Lost the link/);
  await first.open();
  wire.setDown(false);
  const { code, stdout, stderr } = await survivor.result;
  expect([code, stdout, stderr.match(/^e\d$/gm), here.read()['src/a']]).toEqual([0, '1\n2\n', ['e1', 'e2'], 'b\n']);

  const left = run([wire.id, '--reconnect=1s'], `echo 1; ${second.wait}; echo e >&2; echo c >src/a; exit 4`);
  await left.says(/^1$/m);
  wire.setDown(true);
  wire.cut();
  const lost = await left.result;
  const [, id] = /may still be running.*envhop run --attach (\w{8})\n$/.exec(lost.stderr) ?? [];
  expect([lost.code, id], lost.stderr).toEqual([255, expect.any(String)]);
  expect(await run([wire.id], 'true').result).toMatchObject({ code: 255, stderr: expect.stringContaining(wire.id) });
  wire.setDown(false);
  await second.open();
  const late = await person.envhop(['run', '--attach', id]);
  expect([late.code, late.stdout, late.stderr.split('\n')[0], here.read()['src/a']]).toEqual([4, '1\n', 'e', 'c\n']);
});

test.concurrent('input that a lost link cuts short is sent again, each byte once', async (context) => {
  const [{ run }, input] = [newProject(context), randomBytes(3_000_000)];
  const wire = await newWire('h1', { cutAfter: 1_500_000 }, context);
  const { code, bytes, stderr } = await run([wire.id], 'cat', { input }).result;
  context.expect([code, wire.cuts, bytes.equals(input)], stderr).toEqual([0, 1, true]);
});

test.concurrent('--detach leaves a job, which Ctrl-C at --attach does not end', async (context) => {
  const { expect } = context;
  const [{ person, here, run }, gate] = [newProject(context), await newGate(context)];
  const script = `echo one; ${gate.wait}; echo two >&2; mkdir out; echo x >out/x; echo b >src/a; exit 5`;
  const { code, stdout } = await run(['ssh:h1', '--detach', '--artifact', 'out'], script).result;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^\w{8}\n$/)]);
  const listed = async () =>
    JSON.parse((await person.envhop(['jobs', '--json'])).stdout).filter(({ id }) => id === stdout.trim());

  const { child, result } = person.start(['envhop', 'run', '--attach']);
  child.stdout.once('data', () => child.kill('SIGINT'));
  expect(await result).toMatchObject({ code: 130, stdout: 'one\n' });
  expect(await listed()).toMatchObject([{ state: 'running', detached: true }]);
  await gate.open();
  expect(await person.envhop(['run', '--attach', stdout.trim()], { cwd: '/' })).toMatchObject({
    code: 5,
    stdout: 'one\ntwo\n',
  });
  expect([here.read(), await listed()]).toEqual([{ '.gitignore': 'out/\n', 'src/a': 'b\n', 'out/x': 'x\n' }, []]);
});

test.concurrent("it has the login's functions, the setup and pass_env, which an agent sees as stars", async (context) => {
  const { expect } = context;
  needs(context, 'root');
  const { person, here, configure } = newProject(context, { 'envhop.toml': '', activate: 'export FROM_SETUP=yes\n' });
  const { id: target } = await newHostAccount('bash', { '.bashrc': 'greet() { echo "$1 $FROM_SETUP $TOKEN"; }' });
  configure(`[targets."${target}"]\nsetup = ". ./activate"\npass_env = ["TOKEN"]\n`);
  const greet = (flags, env) =>
    person.envhop(['run', target, ...flags, '--', 'greet', 'a  $b'], {
      env: { TOKEN: 'hunter2', ...env },
      cwd: here.at('src'),
    });
  expect(await greet([])).toMatchObject({ code: 0, stdout: 'a  $b yes hunter2\n' });

  const agent = { ENVHOP_AGENT: '/no/launcher' };
  expect(await greet([], agent)).toMatchObject({
    code: 255,
    stdout: '',
    stderr: expect.stringContaining('envhop allow'),
  });
  await person.envhop(['allow', target]);
  expect(await greet(['--no-setup'], agent)).toMatchObject({ code: 0, stdout: 'a  $b  *******\n' });

  here.write({ activate: 'echo broken; false\n' });
  expect(await greet([])).toMatchObject({
    code: 255,
    stdout: '',
    stderr: expect.stringMatching(/Nothing ran: the setup.*broken.*--no-setup/s),
  });
});

test.concurrent('--each keeps artifacts apart, also of two names for one disk, and prints one table', async (context) => {
  const { expect } = context;
  const { person, here, run } = newProject(context);
  const twin = `ssh:${newAlias('h1')}`;
  const down = await newWire('h1', {}, context);
  down.setDown(true);
  const each = ['ssh:h1', 'ssh:h2', twin, down.id].flatMap((id) => ['--each', id]);
  const script = `test ! -e made || exit 9; ${WHERE} | tee -a report; [ $LAB_HOST = h1 ] || { echo 1 >made; exit 2; }`;
  const { code, stdout } = await run([...each, '--parallel=1', '--artifact=report'], script).result;
  const folder = (id) => `envhop-artifacts/${id.replace(':', '-')}`;
  expect([
    code,
    stdout
      .replace(/ +\d[\d.m]*s +/g, ' TIME ')
      .replace(/ +/g, ' ')
      .split('\n'),
  ]).toEqual([
    255,
    [
      ...['[ssh:h1] at:h1', '[ssh:h2] at:h2', `[${twin}] at:h1`, 'TARGET RESULT TIME CHANGES ARTIFACTS'],
      `ssh:h1 exit 0 TIME - 1 in ${folder('ssh:h1')}`,
      `ssh:h2 exit 2 TIME 1 file 1 in ${folder('ssh:h2')}`,
      `${twin} exit 0 TIME - 1 in ${folder(twin)}`,
      ...[`${down.id} not run - - -`, ''],
    ],
  ]);
  expect(here.read()).toEqual({
    ...{ '.gitignore': 'out/\n', 'src/a': 'a\n', made: '1\n', 'envhop-artifacts/.gitignore': '*\n' },
    [`${folder('ssh:h1')}/report`]: 'at:h1\n',
    [`${folder('ssh:h2')}/report`]: 'at:h2\n',
    [`${folder(twin)}/report`]: 'at:h1\n',
  });
  const listed = await person.envhop(['run', '--each=ssh:h2', '--json', '--', 'echo', 'said']);
  expect(JSON.parse(listed.stdout)).toMatchObject([{ target: 'ssh:h2', exit: 0, artifacts: 0, problem: null }]);
  expect(listed.stderr).toContain('[ssh:h2] said\n');
});

test.concurrent('on a terminal it takes typed lines, cannot set the title, and asks about a held file', async (context) => {
  const { person, here } = newProject(context, {
    ask: `printf '\\033]2;forged\\007name? '; read -r name; echo "$name" >.envrc`,
  });
  const terminal = inTerminal(person, 'envhop run ssh:h1 -- sh ask');
  await terminal.answer(/name\?/, 'Ada');
  await terminal.answer(/Held: \.envrc.*\n.*come home\?/, 'y');
  await terminal.sees(/exited with 0/);
  context.expect(here.read()['.envrc']).toBe('Ada\n');
  context.expect(terminal.tmux('display', '-p', '#{pane_title}')).not.toContain('forged');
});

test.concurrent.for([
  ['ssh:h1', /Write it as/],
  ['ssh:h1 --artifact a.png b.png -- true', /Quote an artifact's pattern/],
  ['ssh:h1 --artifact ../x -- true', /leads out of the project/],
  ['ssh:h1 --gpus all -- true', /Name an image/],
  ['ssh:h1+slurm:7 --detach -- true', /sbatch/],
  ['--attach 12345678 -- true', /Write it as: envhop run --attach/],
])('envhop run %s is wrong usage', async ([words, message], context) => {
  const { code, stderr } = await newProject(context).person.envhop(['run', ...words.split(' ')]);
  context.expect([code, stderr]).toEqual([2, context.expect.stringMatching(message)]);
});
