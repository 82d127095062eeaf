// `run`, `wait`, `say`, `diff`, `status` and `log`. A shell script stands for the agent, which these do not depend on.
import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs, newFolder } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newPerson } from '../support/world.js';
import { writeFiles } from './repository.js';
import { newTeam } from './team.js';

const failure = (code, words) => ({ code, stderr: expect.stringContaining(words) });

/** For a brief it runs `~/PROFILE.sh`, in which `finish STATUS [QUESTION]` commits and pushes a handoff. */
const AGENT = `#!/bin/sh
printf '%s\\n' "$@" >~/"$CR_PROFILE.told"
case $2 in EPIC*) epic=\${2#EPIC } epic=\${epic%%:*} ;; *) echo "WORKER $CR_PROFILE READY"; exit ;; esac
finish() {
  mkdir -p handoff
  echo "{\\"status\\": \\"$1\\", \\"questions\\": [$2]}" >"handoff/$epic.json"
  git add --all && git commit -qm Work && git push -q origin HEAD
  if [ "$1" = ready ]; then echo "**EPIC $epic READY $(git rev-parse HEAD) pending**"; else echo "EPIC $epic BLOCKED No key"; fi
}
pause() { touch ~/"$CR_PROFILE.paused"; until [ -e ~/"$CR_PROFILE.go" ]; do sleep 0.1; done; }
. ~/"$CR_PROFILE.sh"
`;

function newStandIns(files) {
  const person = newPerson();
  const team = newTeam(person, files);
  const { home } = person;
  writeFiles(home, { agent: AGENT });
  person.env.CR_AGENT = join(home, 'agent');
  return {
    ...team,
    ...person,
    does: (profile, script) => writeFiles(home, { [`${profile}.sh`]: script }),
    told: (profile) => readFileSync(join(home, `${profile}.told`), 'utf8'),
    pauses: (profile) => expect.poll(() => existsSync(join(home, `${profile}.paused`))).toBe(true),
    goOn: (profile) => writeFiles(home, { [`${profile}.go`]: '' }),
    statuses: async () => JSON.parse((await team.must(['status', '--json'])).stdout),
  };
}

test('two detached workers are told apart while they work, and when they are ready, blocked or refused', async () => {
  const { worker, must, does, pauses, goOn, told, statuses, envhop, start } = newStandIns();
  does('api', 'mkdir api; echo new >api/a; echo api >>README.md; echo Editing; pause; finish ready');
  does('web', `echo web >>README.md; finish blocked '{"text": "Which key?\\\\u001b[2J", "blocking": true}'`);
  const sent = await must(['run', 'api', 'Add POST /login', '--scope', 'api/', '--detach']);
  expect(sent).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('api has api-1 on claude/api-1-add-post-login'),
  });
  await must(['run', 'web', 'Draw it', '--scope', 'README.md', '--detach']);
  expect(await worker(['wait', '--any'])).toMatchObject({
    code: 1,
    stdout: 'web: EPIC web-1 BLOCKED No key\n  question (blocking): Which key?\n',
  });
  await pauses('api');
  expect(told('api')).toContain(
    'EPIC api-1: branch claude/api-1-add-post-login, scope api/ handoff/ runs/, grants none\n\nAdd POST /login\n',
  );
  expect(await worker(['say', 'api', 'Faster', '--detach'])).toMatchObject(failure(75, 'is in a turn'));
  expect((await must(['diff', 'api', '--stat'])).stdout).toMatch(/README.md \| 1 \+\n api\/a +\| 1 \+\n 2 files/);
  await expect.poll(statuses, { interval: 1000 }).toMatchObject([
    { state: 'working', files: ['README.md', 'api/a'], overlaps: [{ profile: 'web', files: ['README.md'] }] },
    { state: 'blocked', reason: 'No key', turn: 'idle', questions: [{ text: 'Which key?', blocking: true }] },
  ]);

  let watched = '';
  start(['envhop', 'worker', 'status', 'api', '--watch']).child.stdout.on('data', (text) => {
    watched += text;
  });
  await expect.poll(() => watched).toContain('state: working');
  goOn('api');
  await expect.poll(() => watched).toContain('state: ready');
  const log = (await must(['log', '--all', '--follow'])).stdout;
  expect(log).toMatch(/^api \| \*\*EPIC api-1 READY /m);
  expect(log).toMatch(/^web \| EPIC web-1 BLOCKED/m);
  expect((await must(['wait', 'api'])).stdout).toMatch(/^api: EPIC api-1 READY [0-9a-f]{40} pending\n$/);
  expect((await worker(['wait'])).code).toBe(1);
  // What would land, whatever lies in the worktree since.
  await must(['shell', 'api', '--', 'sh', '-c', 'echo later >api/a']);
  expect((await must(['diff', 'api'])).stdout).toContain('+++ b/api/a\n@@ -0,0 +1 @@\n+new\n');

  expect((await envhop(['land', 'api'])).code).toBe(1);
  expect((await must(['status'])).stdout.split('\n')).toEqual([
    expect.stringMatching(/^PROFILE +EPIC +BRANCH +RUNNER +WHERE +TURN +STATE +TIME +FILES +LAST$/),
    expect.stringMatching(
      /^api +api-1 +claude\/\S+ +claude +local +idle +refused +\w+ +2 +\(.*scope: README.md.*\(overlap: web/,
    ),
    expect.stringMatching(/^web +web-1 .* blocked +\w+ +1 +\(No key\) \(question \(blocking\): Which key/),
    '',
  ]);
  does('web', 'finish ready');
  await must(['say', 'web', 'Use the $TEST "key"']);
  expect(told('web')).toMatch(/^-p\nEPIC web-1: branch .*\n\n.*\n\nUse the \$TEST "key"\n[\s\S]*Draw it/);
  expect((await must(['status', 'web'])).stdout).toMatch(
    /\nstate: ready\ntime: \w+\nfiles: 1 \(README.md\)\noverlap: api/,
  );
});

test("a profile's choices and session last, and each epic's worktree is prepared", async () => {
  const settings = `[workers]\ncopy = [".env"]\nverify = "./check all"\nsetup = "echo Installing; cat .env >>~/setups; test -e ~/mirror"\n`;
  const team = newStandIns({ 'envhop.toml': settings });
  const { worker, must, does, told, git, commit, home, project, statuses } = team;
  git('switch', '-c', 'develop');
  commit({ 'on-develop': '' });
  git('push', 'origin', 'develop');
  // The rule is not pushed, so the worktree lacks it.
  writeFiles(project, { '.env': 'KEY\n', '.gitignore': '.env\n' });
  does('api', 'test -e on-develop -a -e .env && finish ready');
  const choices = ['--model', 'small', '--base', 'develop', '--allow', 'npm run build'];
  expect(await worker(['run', 'api', 'One', '--scope', 'api', ...choices])).toMatchObject(
    failure(1, 'setup ended with exit 1'),
  );
  expect(await worker(['wait'])).toMatchObject({ code: 1, stdout: expect.stringContaining('setup ended with exit 1') });
  expect((await must(['log', 'api'])).stdout).toContain('\nInstalling\n');

  writeFiles(home, { mirror: '' });
  expect((await must(['say', 'api', 'Go on'])).stdout).toMatch(/^WORKER api READY\n.*EPIC api-1 READY/);
  expect(git('ls-tree', '--name-only', 'claude/api-1-one')).toBe('envhop.toml\nhandoff\non-develop');
  const [{ session }] = await statuses();
  // The worktree goes, and the conversation does not.
  renameSync(join(home, 'project-workers/api'), join(home, 'lost'));
  const env = { CR_AGENT_ARGS: `--model big --allowedTools 'Bash(make lint:*)'` };
  const second = await must(['run', 'api', 'Two', '--scope', 'api/', '--allow', 'make docs'], { env });
  expect(second.stderr).toContain('api-1 has not landed');
  expect(told('api')).toMatch(/^-p\nEPIC api-2: [\s\S]*is `develop`[\s\S]*\n {4}\.\/check all\n/);
  expect(told('api')).toContain(
    `\n--resume\n${session}\n--permission-mode\nacceptEdits\n--model\nsmall\n--allowedTools\nBash(make lint:*)\n--output`,
  );
  expect(told('api')).toContain('"Bash(npm run build:*)","Bash(make docs:*)","Bash(./check all:*)"]');
  expect(readFileSync(join(home, 'setups'), 'utf8')).toBe('KEY\n'.repeat(3));
  await must(['new', 'api', 'api-1', 'one', '--continue']);
  expect(await statuses()).toMatchObject([{ epic: 'api-1', state: 'ready', base: 'develop' }]);
});

test('in a repository with no remote, a worker is told to push nothing', async () => {
  const { must, git, does, told, home } = newStandIns();
  git('remote', 'remove', 'origin');
  await must(['new', 'api', 'api-1', 'x']);
  await must(['start', 'api']);
  expect(told('api')).toContain('push nothing');
  does('api', 'echo new >a');
  await must(['run', 'api', '-', '--scope', 'a'], { input: '\ufeffWrite a\r\n' });
  expect(told('api')).toContain('EPIC api-2: branch claude/api-2-write-a,');
  expect((await must(['diff', 'api'])).stdout).toContain('+new');
  expect(git('-C', join(home, 'project-workers/api'), 'status', '--short')).toBe('?? a');
});

test('a brief that could not land is not sent', async () => {
  const { worker, must, home, told, git } = newStandIns();
  git('remote', 'set-url', 'origin', '../origin.git');
  expect((await must(['new', 'web', 'app-2', 'x'])).stderr).toContain(`set-url origin ${home}/origin.git`);
  await must(['new', 'api', 'app-1', 'x']);
  await must(['start', 'api']);
  for (const [line, code, words] of [
    ['Epic app-1: branch claude/app-1-x, scope api/ handoff/ runs/', 2, "is almost a brief's first line"],
    ['EPIC app-1: branch claude/app-1-x, scope api/, grants none', 2, 'lacks handoff/ and runs/'],
    ['EPIC app-2: branch claude/app-2-x, scope web/ handoff/ runs/', 1, "which is web's"],
  ]) {
    writeFiles(home, { brief: `${line}\n` });
    expect(await worker(['brief', 'api', '../brief'])).toMatchObject(failure(code, words));
  }
  expect(told('api')).toContain('No epic has been sent yet');
});

test('a turn under nohup outlives its terminal, and one in the foreground does not', async (context) => {
  needs(context, 'tmux');
  const team = newStandIns();
  const { worker, must, does, pauses, goOn } = team;
  for (const profile of ['api', 'web']) does(profile, 'pause; finish ready');
  const terminal = inTerminal(team, 'exec sh -i');
  terminal.tmux('new-window', '-d', 'sleep 600');
  terminal.type('nohup envhop worker run api Work --scope api/ >~/out 2>&1 & echo $! >~/job');
  await pauses('api');
  terminal.type('envhop worker run web Work --scope web/');
  await pauses('web');
  terminal.tmux('kill-window', '-t', ':0');
  // As bash and zsh do to each of their jobs.
  process.kill(-Number(readFileSync(join(team.home, 'job'), 'utf8')), 'SIGHUP');
  expect(await worker(['wait', 'web'])).toMatchObject({ code: 1, stdout: expect.stringContaining('was stopped') });
  goOn('api');
  await must(['wait', 'api']);
});

test('a target gets `setup`, and `copy` only when asked, where git ignores it too', async () => {
  const { must, home, project, git } = newStandIns({
    'envhop.toml': '[workers]\ncopy = ["*.key"]\nsetup = "ls >.git/listed"\n',
  });
  git('config', 'core.excludesFile', join(home, 'ignored'));
  writeFiles(home, { ignored: '*.key\n' });
  writeFiles(project, { 'my [1].key': 'secret' });
  const seen = async () => (await must(['shell', 'api', '--', 'sh', '-c', 'cat .git/listed; git status -s'])).stdout;
  await must(['new', 'api', 'app-1', 'x', '--target', 'ssh:h2', '--target-cwd', await newFolder('h2')]);
  expect(await seen()).toBe('envhop.toml\n');
  await must(['new', 'api', 'app-2', 'x', '--copy']);
  expect(await seen()).toBe('envhop.toml\nmy [1].key\n');
});

/** A scripted stand-in for a Codex with `codex cloud`, whose service no test can reach. */
const CLOUD_CODEX = `#!/bin/sh
case "$*" in
  *--help) echo "Usage: codex $1 $2 --env" ;;
  "cloud exec"*) echo https://cloud.example/tasks/task_1 ;;
  "cloud status -- task_1") if [ -e ~/diff ]; then echo '[READY] api-1'; else echo '[PENDING] api-1'; exit 1; fi ;;
  "cloud diff -- task_1") cat ~/diff ;;
esac
`;

test("a cloud worker's state and diff come from `codex cloud`", async () => {
  const { must, home, project, env, git, statuses } = newStandIns();
  writeFiles(home, { codex: CLOUD_CODEX });
  env.CR_AGENT = join(home, 'codex');
  await must(['run', 'api', 'Work', '--scope', 'api/', '--env', 'env-1']);
  expect(await statuses()).toMatchObject([{ state: 'working', task: { id: 'task_1', state: 'pending' } }]);
  const handoff = JSON.stringify({ status: 'ready', questions: [{ text: 'Why?' }] }, null, 2);
  writeFiles(project, { 'api/a': 'new\n', 'handoff/api-1.json': handoff });
  git('add', '--all');
  writeFiles(home, { diff: `${git('diff', '--cached')}\n` });
  expect((await must(['wait'])).stdout).toBe('api: ready\n  question: Why?\n');
  expect((await must(['diff', 'api', '--stat'])).stdout).toMatch(/^ api\/a +\| +1 \+\n handoff.*\n 2 files changed/);
});
