import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { which } from '../../lab/programs.js';
import { splitLocation } from '../../src/hops/location.ts';
import { BOX, IN_BOX, needs, newAlias, newBareHost, newFolder, onHost, unique } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newPerson } from '../support/world.js';

/** A person to whom `box` means this target. */
function withShortName(id) {
  const person = newPerson();
  mkdirSync(person.env.ENVHOP_HOME);
  writeFileSync(join(person.env.ENVHOP_HOME, 'config.toml'), `[names]\nbox = "${id}"\n`);
  return person;
}

test('shell is a real terminal through three hops, with resize, Ctrl-C and the exit code', async (context) => {
  needs(context, 'root', 'tmux');
  const terminal = inTerminal(newPerson(), `envhop shell ssh:h1+ssh:h2+docker:${BOX.h2}`);
  // An interactive shell's own loop misses a Ctrl-C that comes just as a command ends.
  await terminal.answer(/#$/, `echo "at:$LAB_HOST"; sh -c 'trap exit INT; while sleep .1; do stty size; done'`);
  await terminal.sees(`at:${BOX.h2}\n50 150`);
  terminal.tmux('resize-window', '-x', '100', '-y', '30');
  await terminal.sees('30 100');
  terminal.press('C-c');
  await terminal.answer(/#$/, 'exit 7');
  await terminal.sees(/exit 7\nexited with 7$/);
});

describe('cp', () => {
  test('copies several sources to a short name, and on from there to another target', async () => {
    const [{ shell, envhop }, folder] = [withShortName('ssh:h1'), await newFolder('h1')];
    const [one, two] = [unique('one'), unique('two')];
    const sent = await shell(
      `mkdir ${one}; echo a >${one}/a; echo b >${two}; envhop cp --json ${one} ${two} box:${folder}`,
    );
    expect(JSON.parse(sent.stdout)).toEqual(
      [one, two].map((name) => ({
        target: 'ssh:h1',
        path: `${folder}/${name}`,
        files: 1,
        bytes: 2,
        skipped: [],
        notes: [],
      })),
    );
    expect(await envhop(['cp', `box:${folder}/${one}`, 'ssh:h2:'])).toMatchObject({ code: 0, stdout: '', stderr: '' });
    expect(await onHost('h2', `cat ${one}/a`)).toBe('a');
  });

  test('shows progress on a terminal, and Ctrl-C leaves nothing', async (context) => {
    needs(context, 'tmux');
    const huge = 'dd if=/dev/zero of=huge bs=1 count=0 seek=20000000000 2>/dev/null';
    const person = newPerson();
    const terminal = inTerminal(person, `${huge}; trap : INT; envhop cp huge copy`);
    await terminal.sees(/░ +\d+% .*B\/s/);
    terminal.press('C-c');
    await terminal.sees(/was cancelled.*exited with 1/s);
    await expect.poll(async () => (await person.shell('ls -A')).stdout).toBe('huge\n');
  });

  test("takes scp's form for no file name", async () => {
    const { stderr, code } = await newPerson().envhop(['cp', '/etc/hosts', 'h1:/tmp']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Write ssh:h1:/tmp for a host')]);
  });

  test.for([
    ['ssh:dev@box:2222:/a:b', 'ssh:dev@box:2222', '/a:b'],
    ['ssh:[::1]:~/x', 'ssh:[::1]', '~/x'],
    ['ssh:box+docker:app:notes.txt', 'ssh:box>docker:app', 'notes.txt'],
    ['./ssh:box:/x', undefined, './ssh:box:/x'],
  ])('reads %s', ([text, id, path]) => {
    const location = splitLocation(text);
    expect([location.target?.id, location.path]).toEqual([id, path]);
  });
});

test('run by an agent, each command that enters a target needs a grant', async () => {
  const { envhop } = newPerson();
  const commands = [
    'cp ssh:h1:x ssh:h1:y',
    'shell ssh:h1',
    'exec --each ssh:h1 -- id',
    'clean ssh:h1',
    'doctor ssh:h1',
  ];
  for (const command of [...commands, 'targets ssh:h1']) {
    const { stderr } = await envhop(command.split(' '), { env: { ENVHOP_AGENT: '/no/launcher' } });
    expect(stderr, command).toContain('needs a grant');
  }
});

test('targets draws hosts, short names and containers as a tree', async (context) => {
  needs(context, 'docker');
  const { envhop } = withShortName(IN_BOX.h1);
  const alias = newAlias('h2');
  const { stdout } = await envhop(['targets'], { env: { CI: 'true' } });
  expect(stdout).toMatch(
    new RegExp(`^local.*\n├─ ssh:h1\n│  └─ ${IN_BOX.h1} +\\(box\\)\n.*─ docker:${BOX.h1} +busybox`, 's'),
  );
  expect(stdout).toContain(`├─ ssh:${alias}\n`);
  const rows = JSON.parse((await envhop(['targets', '--json', 'ssh:h1'])).stdout);
  expect(rows).toContainEqual({ id: IN_BOX.h1, parent: 'ssh:h1', names: ['box'], note: 'busybox', problems: [] });
});

test('doctor says which Codex is used, times each hop, and names the one that fails', async () => {
  const { stdout, code } = await newPerson().envhop(['doctor', '--json', 'ssh:h1+ssh:no-such-host.invalid']);
  const checks = JSON.parse(stdout);
  expect(checks.find(({ subject }) => subject === 'codex')).toMatchObject({
    state: 'ok',
    detail: expect.stringContaining('your own'),
  });
  expect(checks.slice(-2)).toMatchObject([
    { subject: 'ssh:h1', state: 'ok', connectMs: expect.any(Number), roundTripMs: expect.any(Number) },
    { subject: 'ssh:h1>ssh:no-such-host.invalid', state: 'fail', advice: expect.stringContaining('spelling') },
  ]);
  expect(code).toBe(1);
});

test('doctor shows what the way to a target leaves out, which exec does not print', async () => {
  const { envhop } = newPerson();
  const id = `ssh:${newAlias('h1', 'RemoteForward 45871 localhost:45871')}`;
  expect((await envhop(['doctor', id])).stdout).toMatch(new RegExp(`^! ${id} .*ssh_forwards`, 'm'));
  expect(await envhop(['exec', id, '--', 'true'])).toMatchObject({ code: 0, stderr: '' });
});

describe('doctor', () => {
  async function jobChecks(person, env) {
    const { stdout, code } = await person.envhop(['doctor', '--json', 'local'], { env });
    return [code, ...JSON.parse(stdout).filter(({ subject }) => ['jobs', 'environment'].includes(subject))];
  }

  test('starts a job, and says what of the login environment it could not capture', async () => {
    const person = newPerson();
    writeFileSync(join(person.home, '.bash_profile'), '. ~/.bashrc\n');
    writeFileSync(join(person.home, '.bashrc'), 'case $- in *i*) exit ;; esac\n');
    // With no TERM, as under an editor, this machine's start-up files have not run yet.
    expect(await jobChecks(person, { SHELL: which('bash'), TERM: undefined })).toMatchObject([
      0,
      { subject: 'jobs', state: 'ok' },
      { subject: 'environment', state: 'note', detail: expect.stringContaining('exit or start another program') },
    ]);
  });

  test('fails where the link works and no job can start', async () => {
    const person = newPerson();
    const bin = join(person.home, 'bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'mkfifo'), '#!/bin/sh\necho "mkfifo: not supported" >&2; exit 1\n', { mode: 0o755 });
    const checks = await jobChecks(person, { PATH: `${bin}:${person.env.PATH}` });
    expect(checks).toMatchObject([1, { subject: 'jobs', state: 'fail' }]);
  });
});

test('colour is for a terminal, and NO_COLOR turns it off', async (context) => {
  needs(context, 'tmux');
  const say = 'envhop exec --each local -- echo';
  const terminal = inTerminal(newPerson(), `${say} coloured; NO_COLOR=1 ${say} plain`);
  await terminal.sees('exited with 0');
  expect(terminal.screen('-e')).toContain('\x1b[36m[local]\x1b[39m coloured\n[local] plain');
});

test("clean removes what envhop abandoned, and nothing that is in use or another's", async (context) => {
  needs(context, 'root');
  const { id, alias, root } = await newBareHost();
  const { envhop, start } = newPerson();
  const [dead, live] = [1, 2].map(() => `/tmp/envhop-${unique('').slice(1, 7)}`);
  await onHost(
    alias,
    `mkdir -p ${root}/codex-1-old ${root}/codex-2-used ${root}/notes ${dead} ${live} /tmp/envhop-theirs
    echo "1 4000000 h1" >${dead}/.owner; cp /bin/sleep ${root}/codex-2-used/`,
  );
  const user = `echo "1 $$ h1" >${live}/.owner; exec ${root}/codex-2-used/sleep 600`;
  const { child } = start(['ssh', alias, user]);
  await expect.poll(() => onHost(alias, `ls -A ${live}`)).toBe('.owner');
  const states = async (...flags) => {
    const found = JSON.parse((await envhop(['clean', '--json', ...flags, id])).stdout);
    const own = found.filter(({ path }) => path.startsWith(root) || [dead, live, '/tmp/envhop-theirs'].includes(path));
    return own.map(({ path, state }) => `${state} ${path}`);
  };
  const expected = (gone) => [`${gone} ${root}/codex-1-old`, `in-use ${root}/codex-2-used`, `${gone} ${dead}`];
  expect(await states('--dry-run')).toEqual(expected('unused'));
  expect(await states()).toEqual(expected('removed'));
  expect(
    await onHost(alias, `ls ${root}; ls -d ${live} /tmp/envhop-theirs; kill $(cut -d' ' -f2 ${live}/.owner)`),
  ).toBe(`codex-2-used\nnotes\n${live}\n/tmp/envhop-theirs`);
  child.kill();
});
