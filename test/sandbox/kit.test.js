// The Kit's hook, as an ordinary user, and in a plain container where it needs the Kit's paths. No test can run `sbx` itself.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../../lab/programs.js';
import { has, needs, newContainer } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const kit = parse(readFileSync(join(ROOT, 'kit/codex-sessions/codex-sessions.yaml'), 'utf8'));
const [mount, lifecycle] = kit.capabilities;
const [hook] = lifecycle.config.install;
const HISTORY = '/home/agent/codex-history';

test('the Kit carries the script that `envhop sandbox` runs, and takes no argument at creation', () => {
  expect(hook.command, 'Run `node kit/build.js`.').toBe(readFileSync(join(ROOT, 'kit/link.sh'), 'utf8'));
  expect(lifecycle.config.startup).toMatchObject([{ command: hook.command }]);
  expect(hook).toMatchObject({ user: 'agent', env: expect.arrayContaining(['SANDBOX_NAME']) });
  expect(mount).toEqual({ type: 'com.docker.sandbox/host-mount@1', config: { path: HISTORY, mode: '0700' } });
  expect(kit.args).toEqual({ version: expect.objectContaining({ buildArg: expect.any(String) }) });
});

async function newAgentContainer(options = '') {
  const owned = 'uid=1000,gid=1000';
  const name = await newContainer('h1', `--tmpfs /home/agent:${owned} --tmpfs ${HISTORY}:${owned} ${options}`);
  const person = newPerson();
  const sh = (script, sandbox = 'box') =>
    person.start(['docker', 'exec', '-u1000', `-eSANDBOX_NAME=${sandbox}`, '-w/home/agent', name, 'sh', '-c', script])
      .result;
  const tree = async () => (await sh('find . | sort; find . -type f -exec cat {} +')).stdout;
  return { sh, tree, link: (sandbox) => sh(hook.command, sandbox) };
}

test('it links only the conversations, to a folder of this name, and is safe to repeat', async (context) => {
  needs(context, 'docker');
  const { sh, tree, link } = await newAgentContainer();
  await sh('mkdir -p .codex/sessions; echo secret >.codex/auth.json');
  expect(await link()).toMatchObject({ code: 0, stderr: '' });
  const links = await sh('for entry in .codex/*; do readlink $entry; done');
  const retained = ['archived_sessions', 'session_index.jsonl', 'sessions', 'thread-writer-locks'];
  expect(links.stdout).toBe(retained.map((entry) => `${HISTORY}/box/${entry}\n`).join(''));

  await sh('echo one >>.codex/session_index.jsonl');
  const before = await tree();
  expect(await link()).toMatchObject({ code: 0 });
  expect(await tree()).toBe(before);

  // As `codex delete` does.
  await sh('echo two >new; mv new .codex/session_index.jsonl');
  expect(await link()).toMatchObject({ code: 0 });
  expect((await sh(`test -L .codex/session_index.jsonl && cat ${HISTORY}/box/session_index.jsonl`)).stdout).toBe(
    'two\n',
  );
});

test('it refuses what it would have to replace, says what to do, and changes nothing', (context) => {
  context.skip(process.getuid() === 0 && !has('setpriv'), 'needs setpriv, to run as an ordinary user');
  const asUser = process.getuid() === 0 ? ['setpriv', '--reuid=1000', '--regid=1000', '--clear-groups'] : [];
  const cases = [
    ['mkdir .codex/archived_sessions; echo kept >.codex/archived_sessions/.a', 'history/box/archived_sessions.'],
    ['echo kept >.codex/session_index.jsonl', 'session_index.jsonl is not empty'],
    ['ln -s /nowhere .codex/thread-writer-locks', 'is a symlink to somewhere else'],
    ['mkdir history/other; ln -s other history/box', "another sandbox's store"],
    ['mkdir history/box; ln -s /tmp history/box/sessions', 'would miss the host'],
    ['mkdir -m 500 history/box', 'cannot write in'],
    [':', 'SANDBOX_NAME is empty', ''],
    [':', 'not a path', '../box'],
    [':', 'not a path', '.'],
  ];
  for (const [arrange, advice, name] of cases) {
    const home = mkdtempSync('/tmp/envhop-kit-');
    onTestFinished(() => rmSync(home, { recursive: true }));
    chmodSync(home, 0o777);
    const env = {
      PATH: process.env.PATH,
      CODEX_HOME: `${home}/.codex`,
      CLAUDE_CONFIG_DIR: `${home}/.claude`,
      SANDBOX_NAME: name,
    };
    const sh = (script, ...args) =>
      spawnSync('env', [...asUser, 'sh', '-c', script, 'sh', ...args], { cwd: home, env, encoding: 'utf8' });
    const tree = () => sh('find . | sort; find . -type f -exec cat {} +').stdout;
    expect(sh(`set -e; mkdir .codex history; ${arrange}`).status).toBe(0);
    const before = tree();
    const store = name === undefined ? ['link', `${home}/history/box`] : [];
    expect(sh(hook.command, ...store)).toMatchObject({ status: 1, stderr: expect.stringContaining(advice) });
    expect(tree()).toBe(before);
  }
});

test('it refuses a mount point, even an empty one', async (context) => {
  needs(context, 'docker');
  const { link } = await newAgentContainer('--tmpfs /home/agent/.codex/sessions');
  expect(await link()).toMatchObject({ code: 1, stderr: expect.stringContaining('sessions is a mount point') });
});
