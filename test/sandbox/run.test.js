import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shellWord } from '../../lab/programs.js';
import { parseSandboxName } from '../../src/sandbox/name.ts';
import { BOX, needs, onHost, unique } from '../support/hosts.js';
import { newPerson } from '../support/world.js';
import { newSandbox } from './support.js';
import { transcript } from './transcript.js';

const refusal = (text) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });

test('it passes streams, arguments, variables and the exit code, and is reused until it is removed', async (context) => {
  needs(context, 'docker');
  const person = newPerson();
  const workspace = join(person.home, 'odd, "folder"');
  mkdirSync(workspace);
  const sandbox = newSandbox(person, { flags: ['--workspace', workspace] });
  const secret = `${unique('secret')} '$HOME`;
  const script = 'cat; echo "$1|$TOKEN|$OTHER|$PWD" >&2; touch made ~/mark; exit 7';
  const input = Buffer.from([0, 255, 13, 10]);
  const env = { TOKEN: secret, OTHER: 'not passed' };
  const first = await sandbox.run(['sh', '-c', script, 'sh', 'a  b'], { more: ['--env', 'TOKEN'], input, env });
  expect(first).toMatchObject({ code: 7, bytes: input, stderr: expect.stringContaining(`a  b|${secret}||/workspace`) });
  expect(existsSync(join(workspace, 'made'))).toBe(true);
  expect((await person.shell(`docker inspect ${sandbox.name}; cat "$ENVHOP_HOME"/*/*/*.json`)).stdout).not.toContain(
    'secret-',
  );

  const again = (...flags) => person.envhop(['sandbox', 'run', sandbox.name, ...flags, '--', 'sh', '-c', 'ls ~/mark']);
  await person.shell(`docker stop ${sandbox.name}`);
  expect(await again()).toMatchObject({ code: 0, stderr: '' });
  expect(await again('--docker-arg', '--network=none')).toMatchObject(refusal('created with another --docker-arg'));
  expect((await person.envhop(['exec', `docker:${sandbox.name}`, '--', 'ls'])).stdout).toBe('made\n');

  const listed = async () => JSON.parse((await person.envhop(['sandbox', 'ls', '--json'])).stdout);
  expect(await listed()).toMatchObject([{ name: sandbox.name, state: 'running', image: 'busybox', workspace }]);
  expect(await person.envhop(['sandbox', 'forget', sandbox.name, '--yes'])).toMatchObject(refusal('has a container'));
  expect(await person.envhop(['sandbox', 'import', sandbox.name, '.'])).toMatchObject(refusal('no conversations'));
  await sandbox.remove();
  expect(await listed()).toMatchObject([{ state: 'removed' }]);
  expect((await person.envhop(['sandbox', 'forget', sandbox.name, '--yes'])).code).toBe(0);
  expect(await again()).toMatchObject(refusal('Add --image'));
});

test('after removal it is made again as it was, but for secrets, and git knows the author', async (context) => {
  needs(context, 'docker');
  const person = newPerson();
  const [secret, author] = [unique('secret'), 'Zoë "Z" O\\Neil; #1'];
  mkdirSync(join(person.project, 'data'));
  await person.shell(`echo mounted >data/file; git init -q; git config user.email z@example.com`);
  await person.start(['git', 'config', '--global', 'user.name', author]).result;
  const words = ['--hostname', 'kept', '-e', `TOKEN=${secret}`, '--volume=./data:/data:ro'];
  const sandbox = newSandbox(person, { flags: ['--workspace', '.', ...words.map((word) => `--docker-arg=${word}`)] });
  expect((await sandbox.run(['true'])).stderr).toContain('since it could hold a secret: --env TOKEN.');
  await sandbox.remove();
  expect((await person.shell(`grep -r ${secret} "$ENVHOP_HOME"`)).stdout).toBe('');

  const script = 'echo "$(hostname) $(cat /data/file) $(ls) [$TOKEN]"; cp ~/.gitconfig settings';
  const again = (...flags) =>
    person.envhop(['sandbox', 'run', sandbox.name, ...flags, '--', 'sh', '-c', script], { cwd: person.home });
  expect(await again()).toMatchObject({
    stdout: 'kept mounted data []\n',
    stderr: expect.stringMatching(/from busybox\..* --hostname kept .* It now lacks .*: --env TOKEN\.\n$/),
  });
  const setting = async (key) => (await person.shell(`git config --file settings ${key}`)).stdout;
  expect([await setting('user.name'), await setting('user.email')]).toEqual([`${author}\n`, 'z@example.com\n']);

  await sandbox.remove();
  const added = ['--docker-arg=--env=TOKEN=again', '--docker-arg=--hostname=other'];
  expect(await again(...added)).toMatchObject({
    stdout: 'other mounted data\nsettings [again]\n',
    stderr: expect.not.stringContaining('lacks'),
  });
  expect(await again(...added)).toMatchObject({ code: 0, stderr: '' });
  await sandbox.remove();
});

test('it passes the terminal, through ssh too', async (context) => {
  needs(context, 'docker', 'tmux');
  const person = newPerson();
  const sandbox = newSandbox(person, { on: 'ssh:h1', flags: ['--env', 'TOKEN'] });
  const tmux = (...words) =>
    `${execFileSync('tmux', ['-S', join(person.home, 'tmux'), '-f', '/dev/null', ...words], { env: person.env })}`;
  const words = [
    'envhop',
    ...sandbox.words(['sh', '-c', 'echo ready; read line; echo "$line $TOKEN $(stty size) $(whoami)"; exit 3']),
  ];
  const command = `TOKEN=passed ${words.map(shellWord).join(' ')}; echo "exited with $?"; sleep 600`;
  tmux('new-session', '-d', '-x', '111', '-y', '33', 'sh', '-c', command);
  onTestFinished(() => void tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p');
  await expect.poll(screen).toContain('ready');
  tmux('send-keys', 'typed', 'Enter');
  await expect.poll(screen).toMatch(/typed passed 3[23] 111 \w+\nexited with 3/);
  await sandbox.remove();
});

test('nothing runs unless conversations will reach the host, and what missed it is saved at removal', async (context) => {
  needs(context, 'docker');
  const person = newPerson();
  const sandbox = newSandbox(person, { on: 'ssh:h1' });
  const inside = (script, options) =>
    person.envhop(['exec', `ssh:h1>docker:${sandbox.name}`, '--', 'sh', '-ec', script], options);
  await sandbox.sh('chmod 500 /envhop/history');
  expect(await sandbox.run(['echo', 'ran'])).toMatchObject(refusal('it cannot write there'));

  const unlink =
    'chmod 700 /envhop/history; cd $CODEX_HOME; rm sessions; mkdir sessions; cat >sessions/rollout-x.jsonl';
  await inside(unlink, { input: transcript({ id: 'stray' }) });
  expect(await sandbox.run(['echo', 'ran'])).toMatchObject(refusal('Move what it holds into /envhop/history/sessions'));
  await sandbox.remove();
  expect(await sandbox.sessions()).toMatchObject([{ id: 'stray' }]);
});

test("an engine that would mount another machine's folder is refused", async (context) => {
  needs(context, 'docker', 'root');
  const person = newPerson();
  // `docker` here is h1's engine, and h1 has a /tmp of its own.
  const home = (await person.shell('mktemp -d /tmp/envhop-test-XXXXXX')).stdout.trim();
  onTestFinished(() => void execFileSync('rm', ['-rf', home]));
  const sandbox = newSandbox(person);
  const run = () => sandbox.run(['echo', 'ran'], { env: { ENVHOP_HOME: home } });
  expect(await run()).toMatchObject(refusal('--on ssh:HOST'));
  await onHost('h1', `mkdir -p ${home}/sandboxes/${sandbox.name}/history`);
  expect(await run()).toMatchObject(refusal('what it writes does not arrive there'));
});

const runAs = (person, name, ...flags) =>
  person.envhop(['sandbox', 'run', name, '--image', 'busybox', ...flags, '--', 'true']);

test('it refuses a path as a name, a wrong variable, and a workspace that holds the stores', async () => {
  const person = newPerson();
  for (const name of ['../x', '/x', 'a/b', '..', '']) expect(() => parseSandboxName(name)).toThrow('never a path');
  expect(await runAs(person, '../x')).toMatchObject(refusal('never a path'));
  expect(existsSync(person.env.ENVHOP_HOME)).toBe(false);
  expect(await runAs(person, 'box', '--workspace', '..')).toMatchObject(refusal('history of others'));
  expect(await runAs(person, 'box', '--workspace', 'missing')).toMatchObject(refusal('has no folder missing'));
  expect(await runAs(person, 'box', '--env', 'UNSET')).toMatchObject(refusal('is not set here'));
  expect(await runAs(person, 'box', '--env', 'CODEX_HOME=/tmp')).toMatchObject(refusal('sets CODEX_HOME itself'));
});

test("it refuses a container that is no sandbox, and passes on Docker's own refusal", async (context) => {
  needs(context, 'docker');
  const person = newPerson();
  expect(await runAs(person, BOX.h1)).toMatchObject(refusal('is not a sandbox'));
  expect(await person.envhop(['sandbox', 'rm', BOX.h1])).toMatchObject(refusal('is not a sandbox'));
  expect(await runAs(person, 'box', '--docker-arg', '--bogus')).toMatchObject(refusal('unknown flag: --bogus'));
});
