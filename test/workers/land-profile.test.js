// `envhop land PROFILE`. Without an agent, a test does the worker's git work itself, and stores what envhop would have seen of its turn.
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { noteBrief, noteLine } from '../../src/workers/state/progress.ts';
import { newPerson, newWorld } from '../support/world.js';
import { handoffFiles, newRepository, writeFiles } from './repository.js';
import { doEpic, newTeam } from './team.js';

function newCoordinator(files) {
  const person = newPerson();
  const repository = newRepository(person, {
    'api/a.txt': 'one\n',
    'ci/check': '',
    '.gitignore': '.env*\nbuilt\n',
    ...files,
  });
  const { git, gitIn, commit } = repository;

  async function finish(profile, epic, changes, { handoff, line, base = '' } = {}) {
    const made = await person.envhop(['worker', 'new', profile, epic, 'x', '--runner', 'codex', '--base', base]);
    expect(made.code, made.stderr).toBe(0);
    const [folder, branch] = [join(person.home, 'project-workers', profile), `claude/${epic}-x`];
    if (typeof changes === 'function') changes(folder);
    const head = commit(typeof changes === 'function' ? {} : changes, folder);
    const sha = commit(handoffFiles(epic, branch, head, { handoff }), folder);
    if (git('remote') !== '') gitIn(folder)('push', 'origin', 'HEAD');
    const worker = {
      profile,
      project: { commonDir: join(person.project, '.git') },
      record: { base: base || undefined },
    };
    const brief = `EPIC ${epic}: branch ${branch}, scope *`;
    await noteBrief(worker, epic, brief);
    await noteLine(worker, { epic }, line ?? `EPIC ${epic} READY ${sha} pending`);
    writeFiles(person.home, { brief });
    return {
      sha,
      folder,
      byBrief: ['--brief', `${person.home}/brief`, '--ready', `EPIC ${epic} READY ${sha} pending`],
    };
  }

  async function land(...args) {
    const { code, stdout, stderr } = await person.envhop(['land', ...args]);
    return { code, stdout, stderr, ...(args.includes('--json') && { json: JSON.parse(stdout) }) };
  }
  return { ...person, ...repository, finish, land };
}

const codesOf = ({ reasons }) => reasons.map(({ code }) => code);

test("the user's envhop.toml fences, prepares and verifies, and never the epic's own", async () => {
  const { finish, land, project, home, git, atOrigin } = newCoordinator({ 'envhop.toml': '' });
  const { sha } = await finish('api', 'PROJ-7', (folder) => {
    writeFiles(folder, { 'ci/check': 'changed', 'envhop.toml': '[workers]\nverify = "true"\n' });
    symlinkSync(home, join(folder, 'secrets'));
  });
  const table = (verify) =>
    `[workers]\nfence = ["CI/"]\ncopy = [".env", "secrets/"]\nsetup = "cp .env built; touch ~/set-up"\nverify = '''\n${verify}\n'''`;
  writeFiles(project, {
    'envhop.toml': table('echo 2 tests failed && false && true\ntrue'),
    '.env': 'key',
    'secrets/.env.key': '',
  });

  const fenced = await land('api', '--json');
  expect([fenced.code, codesOf(fenced.json), existsSync(join(home, 'set-up'))]).toEqual([1, ['fence'], false]);
  expect(fenced.stderr).toContain('the fence "CI/" matches no file. Did you mean "ci/"?');
  const failed = await land('api', '--json', '--approve', 'ci/check');
  expect(failed.json.reasons).toMatchObject([{ code: 'verify', output: '2 tests failed' }]);
  // The epic's link leads to the home folder.
  expect(existsSync(join(home, '.env.key'))).toBe(false);

  writeFiles(project, { 'envhop.toml': table('grep key built') });
  git('commit', '--message', 'Check', 'envhop.toml');
  git('push', 'origin', 'main');
  git('switch', '--detach', sha);
  expect(codesOf((await land('api', '--json')).json)).toEqual(['fence', 'conflict']);
  git('switch', 'main');
  git('push', '--force', 'origin', 'main~:main');
  const landed = await land('api', '--approve', 'ci/', '--delete-branch');
  expect(landed.stdout).toBe(
    `landed: PROJ-7 as ${atOrigin('rev-parse', 'main')}\n  Moved main at origin. The merge passed its check.\n` +
      '  Deleted claude/PROJ-7-x at origin and here.\n',
  );
  expect(landed.stderr).toMatch(/this epic changes envhop.toml.*git pull --rebase origin main/s);
  expect([atOrigin, git].map((one) => one('for-each-ref', 'refs/heads/claude'))).toEqual(['', '']);
  expect((await land('api')).code).toBe(3);
});

test('--all lands what is ready on master, shows questions and findings, and stops at a blocking one', async () => {
  const { finish, land, git, atOrigin, commit } = newCoordinator();
  git('branch', '--move', 'master');
  atOrigin('branch', '--move', 'main', 'master');
  git('fetch', '--prune');
  const handoff = {
    questions: [{ text: 'Which port?\nlanded: x' }],
    discovered: [{ text: 'Slow', paths: ['api/a.txt'] }],
  };
  await finish('blocked', 'app-1', { b: '' }, { line: 'EPIC app-1 BLOCKED no database' });
  const { folder } = await finish('web', '123', { w: '' }, { handoff });
  const asking = await finish(
    'api',
    'app-2',
    { a: '' },
    { handoff: { questions: [{ text: 'Drop it?', blocking: true }] } },
  );
  const unpushed = commit({ later: '' }, folder);

  const { code, stdout, stderr } = await land('--all', '--delete-branch', '--send-back');
  expect([code, ...stdout.split('\n')]).toEqual([
    1,
    'refused: app-2',
    '  blocking question: Drop it?',
    `landed: 123 as ${atOrigin('rev-parse', 'master')}`,
    '  Moved master at origin. The merge is not verified.',
    '  Deleted claude/123-x at origin.',
    '  question: Which port?',
    '    landed: x',
    '  finding: Slow (api/a.txt)',
    '',
  ]);
  expect(stderr).toMatch(/worker say api TEXT.*Skipped blocked: .*no database.*nothing verified.*did not land/s);
  expect(git('rev-parse', 'claude/123-x')).toBe(unpushed);

  expect((await land('api', '--check', '--ignore-questions')).code).toBe(0);
  expect((await land(...asking.byBrief, '--json')).json).toMatchObject({
    status: 'landed',
    verified: false,
    into: { branch: 'master', remote: 'origin' },
    questions: [{ text: 'Drop it?', blocking: true }],
  });
  expect(await land('--all', '--json')).toMatchObject({ code: 3, json: [] });
  const wrong = await Promise.all([['blocked'], ['nobody'], ['api', '--all'], []].map((args) => land(...args)));
  expect(wrong.map((one) => one.code)).toEqual([1, 2, 2, 2]);
});

test('with no remote it moves the local branch, checked out or not, and overwrites no work', async () => {
  const { finish, land, git, project } = newCoordinator({ 'notes.txt': '' });
  git('remote', 'remove', 'origin');
  await finish('api', 'app-1', { 'api/a.txt': 'two\n' });
  const web = await finish('web', 'app-2', { w: '' });
  const read = (name) => readFileSync(join(project, name), 'utf8');
  git('config', 'merge.autoStash', 'true');
  writeFiles(project, { 'api/a.txt': 'mine\n', 'notes.txt': 'mine\n' });
  expect(await land('api')).toMatchObject({ code: 4, stderr: expect.stringContaining('api/a.txt') });
  expect(read('api/a.txt')).toBe('mine\n');

  git('restore', 'api');
  expect((await land('api')).stdout).toContain('Moved main. ');
  expect([read('api/a.txt'), git('status', '--short')]).toEqual(['two\n', 'M notes.txt']);
  git('switch', '--create', 'topic');
  expect((await land('web')).code).toBe(0);
  expect([git('rev-parse', 'main^2'), git('rev-parse', 'main^')]).toEqual([web.sha, git('rev-parse', 'topic')]);
});

test('a `copy` file does not land, and an epic lands on its base', async () => {
  const { finish, land, git, gitIn, project, atOrigin } = newCoordinator({
    'envhop.toml': '[workers]\ncopy = [".env"]\n',
  });
  git('push', 'origin', 'main:develop');
  writeFiles(project, { '.env': 'key' });
  const main = atOrigin('rev-parse', 'main');
  const { sha } = await finish('api', 'app-1', (folder) => gitIn(folder)('add', '--force', '.env'), {
    base: 'develop',
  });
  expect(await land('api')).toMatchObject({ code: 1, stdout: expect.stringContaining('fence: .env is one of') });
  expect((await land('api', '--approve', '.env')).stdout).toContain('Moved develop at origin.');
  expect([atOrigin('rev-parse', 'main'), atOrigin('rev-parse', 'develop^2')]).toEqual([main, sha]);
});

test('a guarded Codex worker gets its refusal back, corrects it, and lands', async () => {
  const world = await newWorld();
  const toml = '[workers]\nverify = "cat api/a; grep -q 2 api/a"\n';
  const { must, start, git, atOrigin } = newTeam(world, { 'envhop.toml': toml });
  await must(['new', 'api', 'app-1', 'x', '--runner', 'codex']);
  await start('api');
  const marker = '#the-task';
  world.model.turn(
    async (agent) => {
      expect(await agent.shell(`git -C ${world.project} reset --hard`)).toContain('a checkout that is not yours');
      return `**${(await doEpic(agent.shell, 'app-1', { 'api/a': 'first try' })).split('\n')[1]}**`;
    },
    '',
    marker,
  );
  writeFiles(world.home, { brief: `EPIC app-1: branch claude/app-1-x, scope api/ handoff/ runs/\n\n${marker}\n` });
  await must(['brief', 'api', join(world.home, 'brief')]);

  world.model.turn(
    async (agent) => {
      expect(JSON.stringify(agent.body.input)).toMatch(/refused this epic.*- verify: .*exit 1.*first try/);
      return doEpic(agent.shell, 'app-1', { 'api/a': 2 });
    },
    '',
    marker,
  );
  const refusal = await world.envhop(['land', 'api', '--send-back', '--json']);
  expect([refusal.code, JSON.parse(refusal.stdout)]).toMatchObject([1, { status: 'refused', sentBack: true }]);
  await must(['wait', 'api']);
  const before = git('rev-parse', 'main');
  expect(await world.envhop(['land', 'api'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('git pull --ff-only origin main'),
  });
  expect([atOrigin('show', 'main:api/a'), git('rev-parse', 'main')]).toEqual(['2', before]);
  expect(JSON.parse((await must(['status', 'api', '--json'])).stdout).state).toBe('landed');
});
