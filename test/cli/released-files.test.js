// Today's envhop opens whatever version 0.1.0 stored. See ../fixtures/README.md.
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { platformOf } from '../../src/agents/codex/runtime/platform.ts';
import { readSettings } from '../../src/config/settings.ts';
import { resolveTarget } from '../../src/hops/names.ts';
import { Journal } from '../../src/threads/journal.ts';
import { loadPlaces } from '../../src/threads/place.ts';
import { needs, unique } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newPerson } from '../support/world.js';
import { newRepository, writeFiles } from '../workers/repository.js';

const FIXTURES = fileURLToPath(new URL('../fixtures/0.1.0', import.meta.url));
const THREAD = '01a2b435-983c-7260-adb1-88e26cd9e1fa';

const jsonLines = (text) => text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));

/** A person whose state folder is the one that 0.1.0 left. */
function afterUpgrade() {
  const person = newPerson();
  const read = (name) => readFileSync(join(FIXTURES, name), 'utf8').replaceAll('/home/user', person.home);
  function restore(from, to) {
    for (const name of readdirSync(join(FIXTURES, from), { recursive: true })) {
      if (statSync(join(FIXTURES, from, name)).isFile()) writeFiles(to, { [name]: read(join(from, name)) });
    }
  }
  async function printed(line) {
    const { code, stdout, stderr } = await person.envhop(line.split(' '));
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    return stdout;
  }
  restore('state', person.env.ENVHOP_HOME);
  vi.stubEnv('ENVHOP_HOME', person.env.ENVHOP_HOME);
  onTestFinished(() => vi.unstubAllEnvs());
  return { ...person, read, restore, printed };
}

async function listen(path, serve) {
  const server = createServer({ allowHalfOpen: true }, serve);
  await once(server.listen(path), 'listening');
  onTestFinished(() => void server.close());
}

test('grants with their pins, also after another is added', async () => {
  const { printed, read } = afterUpgrade();
  await printed('deny ssh:new');
  const added = { pattern: 'ssh:new', effect: 'deny' };
  expect(JSON.parse(await printed('grants --json'))).toEqual([...JSON.parse(read('printed/grants.json')), added]);
});

test('every line of the log', async () => {
  const { printed, read } = afterUpgrade();
  expect(jsonLines(await printed('log --json'))).toMatchObject(jsonLines(read('printed/log.jsonl')));
});

test('settings', () => {
  afterUpgrade();
  expect(readSettings()).toMatchObject({ connectSeconds: 20, runtimes: [['ssh:login*', 'shell']] });
  expect(resolveTarget('gpu').id).toBe('ssh:dev@box>docker:torch');
});

test("a thread's place, where each of its calls ran, and its hints", () => {
  const { read } = afterUpgrade();
  expect(loadPlaces(THREAD).place).toMatchObject({ target: { id: 'ssh:h1' }, cwd: '/tmp', identity: '' });
  const journal = new Journal(THREAD);
  const calls = jsonLines(read(`state/threads/${THREAD}.jsonl`)).flatMap(({ call }) => call ?? []);
  expect(calls.map(({ id, turn }) => journal.targetOf(id, turn))).toEqual(['local', 'local', 'ssh:h1']);
  expect([...journal.advised]).toEqual(['ssh:h1']);
});

test('an envhop that still runs', async () => {
  const { printed, read, home } = afterUpgrade();
  const runs = JSON.parse(read('printed/status.json'));
  await listen(join(home, 'control'), (socket) => socket.resume().end(JSON.stringify({ result: runs[0] })));
  expect(JSON.parse(await printed('status --json'))).toMatchObject(runs);
});

test('an envhop that still waits for a login', async (context) => {
  needs(context, 'tmux');
  const person = afterUpgrade();
  const [question, outcome] = person.read('sockets/login.jsonl').split('\n');
  const [path, folder] = [join(person.home, 'login'), join(person.env.ENVHOP_HOME, 'logins/1')];
  const answers = [];
  await listen(path, async (socket) => {
    socket.write(`${question}\n`);
    answers.push(...(await once(createInterface(socket), 'line')));
    socket.end(`${outcome}\n`);
  });
  mkdirSync(folder, { recursive: true });
  symlinkSync(path, join(folder, 'bcebb257'));
  const terminal = inTerminal(person, 'envhop login');
  await terminal.answer('continue connecting', 'yes');
  await terminal.sees(/Connected to ssh:h1-dfbe773d.*exited with 0/s);
  expect(answers).toEqual(['"yes"']);
});

test("a sandbox's store", async () => {
  const { printed, read } = afterUpgrade();
  expect(JSON.parse(await printed('sessions --json'))).toMatchObject(JSON.parse(read('printed/sessions.json')));
});

test("a sandbox's container is known by its labels", async (context) => {
  needs(context, 'docker');
  const { printed, read, shell, envhop, env } = afterUpgrade();
  // Tests share one engine, where a name can be used once.
  const name = unique('released');
  renameSync(join(env.ENVHOP_HOME, 'sandboxes/app'), join(env.ENVHOP_HOME, 'sandboxes', name));
  const labels = JSON.parse(read('sandbox-labels.json').replace('/app/', `/${name}/`));
  const flags = Object.entries(labels).map((label) => `--label ${label.join('=')}`);
  expect(await shell(`docker create --name ${name} --network none ${flags.join(' ')} busybox sh`)).toMatchObject({
    code: 0,
  });
  onTestFinished(() => shell(`docker rm --force ${name}`));
  expect(JSON.parse(await printed('sandbox ls --json'))).toMatchObject([{ name, state: 'created' }]);
  // The choices are compared in order, so naming the last one shows that the image still has its digest.
  const { stderr } = await envhop(`sandbox run ${name} --image busybox --docker-arg --rm -- true`.split(' '));
  expect(stderr).toContain('was created with another --docker-arg');
});

test("a download of Codex's runtime is used, and not fetched again", async () => {
  const { env } = afterUpgrade();
  const folder = join(env.ENVHOP_HOME, 'runtimes/codex-0.150.0-linux-arm64');
  const names = ['codex-package.json', 'codex-resources/bwrap', 'codex-path/rg', 'bin/codex'];
  writeFiles(folder, Object.fromEntries(names.map((name) => [name, name])));
  const files = await new Packages('0.150.0').filesFor(platformOf('Linux', 'aarch64'), expect.unreachable);
  expect(files.map(({ path }) => path)).toEqual(names.map((name) => join(folder, name)));
});

test('workers here, in a target and in the cloud, and the hooks that guard them', async () => {
  const person = afterUpgrade();
  const { printed, read, project, home } = person;
  const hooks = { '.codex/hooks.json': 'codex-hooks.json', '.claude/settings.json': 'claude-settings.json' };
  const files = Object.entries(hooks).map(([path, name]) => [path, read(`project/${name}`)]);
  const { git } = newRepository(person, Object.fromEntries(files));
  git('worktree', 'add', '-b', 'claude/app-1-x', join(home, 'project-workers/web'));
  person.restore('git', join(project, '.git'));
  expect(JSON.parse(await printed('worker status --json'))).toMatchObject(JSON.parse(read('printed/workers.json')));
  expect(await printed('worker log web')).toBe(read('git/worktrees/web/cr-worker/log'));
  await printed('worker init');
  for (const path of Object.keys(hooks)) {
    expect(readFileSync(join(project, path), 'utf8').match(/envhop guard/g)).toHaveLength(1);
  }
});
