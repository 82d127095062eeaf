import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { needs, newFolder, onHost } from '../support/hosts.js';
import { newPerson, newWorld } from '../support/world.js';
import { writeFiles } from './repository.js';
import { newTeam } from './team.js';

const failure = (code, words) => ({ code, stderr: expect.stringContaining(words) });

test("the verbs have cr-worker's lines, variables and exit codes", async () => {
  const person = newPerson();
  const rules = { integration_branch: 'main', branch_prefix: 'bot/', profile_variable: 'ROLE', other: 1 };
  const { worker, must, gitIn, git } = newTeam(person, { 'control-room.json': `\ufeff${JSON.stringify(rules)}\r\n` });
  // Stands for an agent that cr-worker's users already wrap.
  writeFiles(person.home, {
    agent: '#!/bin/sh\necho "$ROLE in ${PWD##*/}"; echo "$*" >~/args; exit ${CODE:-0}\n',
    q: 'Why so?',
  });
  Object.assign(person.env, { CR_AGENT: `${person.home}/agent`, CR_WORKTREES: `${person.home}/trees` });
  for (const args of [['new', 'API', 'app-1', 'x'], ['new', 'api', 'app-1', 'a..b'], ['new', 'api'], ['dance']])
    expect((await worker(args)).code).toBe(2);
  expect(await worker(['start', 'api'])).toMatchObject(failure(1, 'There is no worker api'));
  await must(['new', 'api', 'app-1', 'x']);
  const tree = join(person.home, 'trees/api');
  expect((await must(['path', 'api'])).stdout + (await must(['env', 'api'])).stdout).toBe(`${tree}\nexport ROLE=api\n`);
  expect(await worker(['brief', 'api', '../q'])).toMatchObject(failure(1, 'not started'));
  expect((await worker(['start', 'api'], { env: { CODE: '7' } })).code).toBe(7);
  expect((await must(['status', 'api'])).stdout).toContain('turn: not started');
  await must(['start', 'api']);
  expect((await worker(['start', 'api'])).code).toBe(1);
  expect((await worker(['brief', 'api', 'missing'])).code).toBe(2);
  const asked = await must(['brief', 'api', '../q'], { env: { CR_AGENT_ARGS: '--model  small' } });
  expect(asked).toMatchObject({ stdout: 'api in api\n', stderr: expect.stringContaining('as a question') });
  expect(readFileSync(join(person.home, 'args'), 'utf8')).toMatch(/^-p Why so\? --resume \S+ .*--model small/);
  expect((await must(['status', 'api'])).stdout).toBe(
    'profile: api\nepic: app-1\nbranch: bot/app-1-x\nturn: idle\nlast: api in api\n',
  );
  expect((await must(['log', 'api'])).stdout.match(/^==== \S+ \S+$/gm)).toHaveLength(3);

  writeFiles(tree, { draft: 'work' });
  for (const args of [
    ['new', 'api', 'app-2', 'y'],
    ['rm', 'api'],
  ])
    expect(await worker(args)).toMatchObject(failure(1, 'uncommitted changes (draft)'));
  gitIn(tree)('add', 'draft');
  gitIn(tree)('commit', '-m', 'Draft');
  await must(['new', 'api', 'app-2', 'y']);
  expect(await worker(['new', 'api', 'app-1', 'x'])).toMatchObject(failure(1, 'bot/app-1-x exists'));
  await must(['rm', 'api']);
  expect([existsSync(tree), git('show', 'bot/app-1-x:draft')]).toEqual([false, 'work']);
});

test.for([
  ['stop', 'stopped', 143],
  ['SIGKILL', 'killed', null],
])('a turn that is ended by %s keeps its work and its session', async ([how, outcome, code]) => {
  const world = await newWorld();
  const { worker, must, start, message } = newTeam(world);
  await must(['new', 'api', 'app-1', 'x', '--runner', 'codex']);
  await start('api');
  const file = message('api', 'Work', (agent) => agent.shell('echo half >draft; sleep 600'));
  const turn = world.start(['envhop', 'worker', 'brief', 'api', file]);
  const draft = join(world.home, 'project-workers/api/draft');
  await expect.poll(() => existsSync(draft)).toBe(true);
  expect(await worker(['brief', 'api', file])).toMatchObject(failure(75, 'is in a turn'));
  expect((await must(['status', 'api'])).stdout).toContain(`(pid ${turn.child.pid})`);
  if (how === 'stop') await must(['stop', 'api']);
  else turn.child.kill('SIGKILL');
  expect((await turn.result).code).toBe(code);
  await expect.poll(world.processes).toEqual([]);
  expect((await must(['status', 'api'])).stdout).toMatch(
    new RegExp(`turn: idle\n.*\nproblem: its last turn was ${outcome}\n`),
  );
  world.model.forget();
  const next = message('api', 'Go on', async (agent) => {
    expect(JSON.stringify(agent.body.input)).toContain('WORKER api READY');
    return agent.shell('cat draft');
  });
  expect((await must(['brief', 'api', next])).stdout).toContain('half');
});

test('a model that cannot be reached, and a session that is gone, each end the turn with the reason', async () => {
  const world = await newWorld();
  const { worker, must, start, message } = newTeam(world);
  await must(['new', 'api', 'app-1', 'x', '--runner', 'codex']);
  await start('api');
  const file = message('api', 'Work', async () => 'It ran.');
  world.model.close();
  const unreachable = await worker(['brief', 'api', file, '--patience', '1']);
  expect(unreachable).toMatchObject(failure(1, 'No file or commit is lost'));
  writeFiles(world.project, { '.git/worktrees/api/cr-worker/session-id': 'some-name' });
  expect(await worker(['brief', 'api', file])).toMatchObject(failure(1, 'in place of its session'));
});

test("the guard runs with the person's hooks off, and the log shows what failed", async () => {
  const world = await newWorld({ features: 'hooks = false' });
  const { must, start } = newTeam(world);
  await must(['new', 'api', 'app-1', 'x', '--runner', 'codex']);
  await start('api', async (agent) => {
    expect(await agent.shell('git tag v1')).toContain('guard: denied');
    await agent.shell('echo "$((6 * 7)) passed"; echo "1 failed" >&2; exit 3');
    // The guard does not read this one, so envhop itself has to know the agent's shell.
    const allowing = `awk 'BEGIN { system("env" "hop allow local") }'`;
    expect(await agent.shell(allowing, { login: false })).toContain('Only the person');
  });
  expect((await must(['log', 'api'])).stdout).toMatch(/\nexit 3\n( {2}\| (42 passed|1 failed)\n){2}/);
});

test('a Codex whose managed policy would skip the guard is not started', async (context) => {
  needs(context, 'root');
  const world = await newWorld();
  await newTeam(world).must(['new', 'api', 'app-1', 'x', '--runner', 'codex']);
  const { code, stderr } = await world.underPolicy('allow_managed_hooks_only = true', 'envhop worker start api');
  expect({ code, stderr }).toMatchObject(failure(1, 'would skip the guard'));
});

test('a Claude Code that would drop the guard is not started', async () => {
  const person = newPerson();
  const { worker, must } = newTeam(person);
  writeFiles(person.home, {
    claude: `#!/bin/sh\ncase "$*" in *READY*) touch ~/started ;; esac; echo '2.1.112 (Claude Code)'\n`,
  });
  await must(['new', 'api', 'app-1', 'x']);
  const started = await worker(['start', 'api'], { env: { CR_AGENT: join(person.home, 'claude') } });
  expect(started).toMatchObject(failure(1, '2.1.112 is too old'));
  expect(existsSync(join(person.home, 'started'))).toBe(false);
});

/** A scripted stand-in for a Codex with the cloud, which no test can reach. */
const CLOUD_CODEX = {
  'cloud exec': `case "$*" in "cloud exec --help") echo --env ;; cloud*) echo https://cloud.example/tasks/task_1 ;; esac`,
  'exec --cloud': `case "$*" in "exec --help") echo --cloud ;; "exec --cloud"*) echo '{"type":"thread.started","thread_id":"task_1"}' ;; esac`,
};

test.for(Object.keys(CLOUD_CODEX))('a cloud worker opens one chat per epic with `codex %s`', async (form) => {
  const person = newPerson();
  const { worker, must } = newTeam(person);
  const brief = 'EPIC app-1: branch claude/app-1-x, scope api/ handoff/ runs/, grants none\n';
  const codex = `#!/bin/sh\ncase "$*" in *--help) ;; *) echo "$*" >>~/sent ;; esac\n${CLOUD_CODEX[form]}\n`;
  writeFiles(person.home, { codex, brief, question: 'How far are you?' });
  person.env.CR_AGENT = join(person.home, 'codex');
  expect((await worker(['new', 'api', 'app-1', 'x', '--runner', 'codex-cloud'])).code).toBe(2);
  await must(['new', 'api', 'app-1', 'x', '--runner', 'codex-cloud', '--env', 'env-1']);
  await must(['brief', 'api', '../brief']);
  expect((await must(['status', 'api'])).stdout).toMatch(/task: .*task_1/);
  expect(await worker(['brief', 'api', '../question'])).toMatchObject({
    ...failure(1, "Paste this into the epic's chat"),
    stdout: 'How far are you?\n',
  });
  const sent = readFileSync(join(person.home, 'sent'), 'utf8');
  expect(sent).toMatch(new RegExp(`^${form} --env env-1 [^]*do not push[^]*id in the title[^]*\n${brief}\n$`));
  expect(sent).not.toContain('git push origin');
});

test('commits go between origin and a host that cannot reach it, and what is not pushed stops a removal', async () => {
  const { worker, must, git, atOrigin } = newTeam(newPerson());
  // On the host, this address leads nowhere.
  git('remote', 'set-url', 'origin', '../origin.git');
  const folder = `${await newFolder('h2')}/it is`;
  await must(['new', 'api', 'app-1', 'x', '--target', 'ssh:h2', '--target-cwd', folder]);
  const there = (command) => onHost('h2', `cd '${folder}' && ${command}`);
  await there('echo work >a && git add a && git commit -qm Work');
  await expect(there('git push origin HEAD:main')).rejects.toThrow('guard: denied');
  expect(await worker(['rm', 'api'])).toMatchObject(failure(1, 'commits that are not pushed'));
  await there('git push -q origin HEAD');
  await must(['rm', 'api']);
  expect(atOrigin('show', 'claude/app-1-x:a')).toBe('work');
  expect(await onHost('h2', `ls -A ${dirname(folder)}`)).toBe('');
});
