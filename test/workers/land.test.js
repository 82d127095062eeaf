import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/hosts.js';
import { newPerson } from '../support/world.js';
import { startGitHub } from './github.js';
import { handoffFiles, newRepository, writeFiles } from './repository.js';

const FILES = { 'api/a.txt': 'one\n', 'web/b.txt': 'a page\nof some\nlength\n', 'ci/check': 'true\n' };

function newCoordinator() {
  const person = newPerson();
  const repository = newRepository(person, FILES);
  const { git, gitIn, commit, origin } = repository;

  /** Does an epic in a clone of its own, and pushes it. */
  function epic(id, changes, { scope = 'api/', after, branch = `claude/${id}-x`, ...overrides } = {}) {
    const clone = join(person.home, id);
    git('clone', origin, clone);
    const there = gitIn(clone);
    there('switch', '--create', branch);
    if (typeof changes === 'function') changes(there);
    const head = commit(typeof changes === 'function' ? {} : changes, clone);
    let sha = commit(handoffFiles(id, `claude/${id}-x`, head, overrides), clone);
    if (after) sha = commit(after, clone);
    there('push', 'origin', 'HEAD');
    const brief = join(person.home, `${id}.md`);
    writeFiles(person.home, {
      [`${id}.md`]: `EPIC ${id}: branch claude/${id}-x, scope ${scope} handoff/ runs/, grants none\n`,
    });
    return { id, sha, head, branch, brief, clone, there, line: `EPIC ${id} READY ${sha} pending` };
  }

  async function land({ brief, line }, ...flags) {
    const { code, stdout, stderr } = await person.envhop([
      'land',
      '--json',
      '--brief',
      brief,
      '--ready',
      line,
      ...flags,
    ]);
    expect(stdout, stderr).toMatch(/^\{/);
    const { status, reasons } = JSON.parse(stdout);
    return { code, status, codes: reasons.map((one) => one.code), said: reasons.map((one) => one.message).join('\n') };
  }
  return { ...person, ...repository, epic, land, main: () => repository.atOrigin('rev-parse', 'main') };
}

const CHANGE = { 'api/a.txt': 'two\n' };
const refusedFor = (...codes) => ({ code: 1, status: 'refused', codes });

test("it checks, verifies the merge and pushes it, and the coordinator's checkout is untouched", async () => {
  const { epic, land, main, git, atOrigin, project, commit, home } = newCoordinator();
  const done = epic('app-1', CHANGE);
  const base = commit({ 'web/new': 'since\n' });
  git('push', 'origin', 'main');
  writeFiles(project, { 'api/a.txt': 'not committed\n' });
  const state = () =>
    ['status --short', 'for-each-ref refs/heads', 'worktree list'].map((one) => git(...one.split(' ')));
  const before = state();
  const verify = ['--verify', `cat api/a.txt web/new >${home}/seen`];
  expect(await land(done, '--check', ...verify)).toMatchObject({ code: 0, status: 'landable', codes: [] });
  expect([main(), readFileSync(join(home, 'seen'), 'utf8')]).toEqual([base, 'two\nsince\n']);
  expect(await land(done, ...verify)).toMatchObject({ code: 0, status: 'landed' });
  expect(atOrigin('log', '-1', '--format=%P', 'main')).toBe(`${base} ${done.sha}`);
  expect(await land(done)).toMatchObject({ code: 3, status: 'already-landed' });
  expect(state()).toEqual(before);
});

test.for([
  ['a change outside the scope', { 'web/b.txt': '' }, {}, ['scope']],
  ['a rename into the scope', (git) => git('mv', 'web/b.txt', 'api/b.txt'), {}, ['scope']],
  ['a fenced change in scope', { 'ci/check': '' }, { scope: 'ci/' }, ['fence']],
  ['a handoff that is not ready', CHANGE, { handoff: { status: 'working' } }, ['handoff']],
  ['a handoff that is not valid', CHANGE, { handoff: { extra: 1 } }, ['handoff']],
  ['a run that failed, whatever the handoff says', CHANGE, { gates: { status: 'failed' } }, ['run']],
  ['a run file that is missing', CHANGE, { handoff: { runs: ['run-other'] } }, ['run']],
  ['code changed after the run', CHANGE, { after: { 'api/late': '' } }, ['run']],
  ['rules that the branch brings', { 'control-room.json': { integration_branch: 'other' } }, {}, ['scope']],
  [
    'all of it',
    { 'ci/check': '' },
    { handoff: { status: 'blocked' }, after: CHANGE },
    ['handoff', 'run', 'scope', 'fence'],
  ],
])('it refuses %s, and runs none of its code', async ([, changes, options, codes]) => {
  const { epic, land, main, home } = newCoordinator();
  const before = main();
  const verdict = await land(epic('app-1', changes, options), '--fence', 'ci/', '--verify', `touch ${home}/ran`);
  expect(verdict).toMatchObject(refusedFor(...codes));
  expect([main(), existsSync(join(home, 'ran'))]).toEqual([before, false]);
});

test('it refuses a wrong line, a moved head, a failed check and a conflict', async () => {
  const { epic, land, main, git, commit } = newCoordinator();
  const done = epic('app-1', CHANGE);
  const lines = [done.line.replace(done.sha, done.sha.slice(0, 12)), done.line.replace('app-1', 'app-12'), 'done'];
  for (const line of lines) expect(await land({ ...done, line })).toMatchObject(refusedFor('ready-line'));
  expect((await land({ ...done, line: done.line.replace(done.sha, main()) })).codes).toContain('head');
  const failed = await land(done, '--verify', 'echo 2 tests failed; exit 3');
  expect(failed).toMatchObject({ ...refusedFor('verify'), said: expect.stringMatching(/exit 3.*2 tests failed/) });
  const base = commit({ 'api/a.txt': 'three\n' });
  git('push', 'origin', 'main');
  expect(await land(done)).toMatchObject({ ...refusedFor('conflict'), said: expect.stringContaining('api/a.txt') });
  commit({ 'api/more': '' }, done.clone);
  done.there('push', 'origin', 'HEAD');
  expect((await land(done)).codes).toContain('head');
  expect(main()).toBe(base);
});

test('a killed landing leaves nothing of its check running, and the next removes its checkout', async () => {
  const { epic, land, start, processes, git } = newCoordinator();
  const done = epic('app-1', CHANGE);
  // It ignores SIGTERM, and one of its children has a session of its own.
  const detach = "require('child_process').spawn('sleep', ['601'], { detached: true, stdio: 'ignore' }).unref()";
  const verify = `trap '' TERM; ${process.execPath} -e "${detach}"; sleep 602`;
  const sleepers = () => processes().filter(({ command }) => /^sleep 60[12]\b/.test(command)).length;
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const { child, result } = start([
      'envhop',
      'land',
      '--brief',
      done.brief,
      '--ready',
      done.line,
      '--verify',
      verify,
    ]);
    await expect.poll(sleepers).toBe(2);
    child.kill(signal);
    await result;
    await expect.poll(sleepers).toBe(0);
  }
  expect(await land(done)).toMatchObject({ status: 'landed' });
  expect(git('worktree', 'list')).not.toContain('envhop-land');
});

test('two landings at once both land, also when a third party pushes in between', async () => {
  const { epic, land, atOrigin, home, commit, project } = newCoordinator();
  const epics = ['app-1', 'app-2'].map((id) => epic(id, { [`api/${id}`]: '' }));
  commit({ 'web/other': '' });
  const interfere = `mkdir ${home}/once && git -C ${project} push -q origin main; true`;
  const verdicts = await Promise.all(epics.map((one) => land(one, '--verify', interfere)));
  expect(verdicts.map(({ status }) => status)).toEqual(['landed', 'landed']);
  expect(atOrigin('ls-tree', '-r', '--name-only', 'main')).toMatch(/api\/app-1\napi\/app-2\n(.*\n)*web\/other/);
});

test("another tool's landing lock, and an origin that refuses, are not refusals of the epic", async () => {
  const { epic, land, shell, origin } = newCoordinator();
  const done = epic('app-1', CHANGE);
  if (process.platform === 'linux') {
    const held = await shell(`flock .git/cr-land.lock envhop land --brief ${done.brief} --ready '${done.line}'`);
    expect(held).toMatchObject({ code: 75, stderr: expect.stringContaining('Another landing holds') });
  }
  writeFiles(origin, { 'hooks/pre-receive': '#!/bin/sh\necho protected >&2; exit 1\n' });
  expect(await land(done)).toMatchObject({ code: 4, status: 'error', said: expect.stringContaining('protected') });
});

test('a pull request is read through the real gh: its head, its base and its state', async (context) => {
  needs(context, 'gh');
  const coordinator = newCoordinator();
  const { epic, land } = coordinator;
  const open = await startGitHub(coordinator);
  const done = epic('app-1', CHANGE);
  const pull = open({ title: 'A login', headRefName: done.branch, headRefOid: done.head, baseRefName: 'next' });
  const claim = { ...done, line: done.line.replace('pending', pull.url) };
  const verdict = await land(claim);
  expect(verdict).toMatchObject(refusedFor('head', 'base'));
  expect(verdict.said).toContain(`is at ${done.head}, not at ${done.sha}`);
  expect(await land(done, '--pr', `${pull.url}9`)).toMatchObject(refusedFor('head'));
  Object.assign(pull, { headRefOid: done.sha, baseRefName: 'main', state: 'CLOSED' });
  expect(await land(claim)).toMatchObject(refusedFor('head'));
  pull.state = 'OPEN';
  expect(await land(claim)).toMatchObject({ status: 'landed' });
});

test("a cloud worker's pull request is found by the whole id, whatever its branch is called", async (context) => {
  needs(context, 'gh');
  const coordinator = newCoordinator();
  const { epic, land, envhop } = coordinator;
  const open = await startGitHub(coordinator);
  await envhop(['worker', 'new', 'api', 'app-1', 'x', '--runner', 'codex-cloud', '--env', 'env-1']);
  const done = epic('app-1', CHANGE, { branch: 'codex/some-words' });
  const fields = { headRefName: done.branch, headRefOid: done.sha };
  open({ ...fields, title: 'app-12: another epic' });
  expect((await land(done)).said).toContain('No open pull request has app-1');
  const [pull, twin] = [open({ ...fields, title: '[app-1] A login' }), open({ ...fields, title: 'Also app-1.' })];
  expect((await land(done)).said).toContain('Several pull requests');
  twin.title = 'app-1.2';

  done.there('commit', '--amend', '--message', 'As the service words it');
  done.there('push', '--force', 'origin', 'HEAD');
  pull.headRefOid = done.there('rev-parse', 'HEAD');
  expect((await land(done)).said).toContain(`is at ${pull.headRefOid}, not at ${done.sha}`);
  expect(await land(done, '--rewritten', pull.headRefOid, '--verify', 'true')).toMatchObject({ status: 'landed' });
  expect((await envhop(['worker', 'status', 'api'])).stdout).toContain('branch: codex/some-words');
});
