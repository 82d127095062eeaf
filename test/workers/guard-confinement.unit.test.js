// A worker beside the user's checkout and another worker. Denied commands are only judged, and never run.
import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { parseRules } from '../../src/workers/formats/rules.ts';
import { judgeEvent } from '../../src/workers/guard/event.ts';
import { newRepository, plainUsers, writeFiles } from './repository.js';

const user = plainUsers()();
const OWN = 'claude/app-1-x';
const [worktree, other] = ['api', 'other'].map((name) => join(user.home, 'project-workers', name));
const SETTINGS = { rules: parseRules(undefined), own: { worktree, branch: OWN } };
let repository;

beforeAll(() => {
  process.env.HOME = user.home;
  repository = newRepository(user, {
    'docs/a.txt': 'a',
    'test.sh':
      '#!/bin/sh\nset -e\ncd "$(mktemp -d ../../scratch.XXXX)"\ngit init\ngit config a.b c\ngit checkout -b main\n',
  });
  const { git, origin } = repository;
  git('worktree', 'add', '-b', OWN, worktree);
  git('worktree', 'add', '-b', 'claude/app-2-x', other);
  git('branch', 'docs/mine');
  git('push', 'origin', 'main:claude/app-3-x');
  git('clone', origin, '../clone');
  git('init', '../scratch');
  git('config', 'alias.nuke', 'reset --hard');
  symlinkSync(user.project, join(worktree, 'link'));
  writeFiles(user.project, {
    'docs/a.txt': 'stashed',
    '.git/worktrees/api/cr-worker/profile': 'api\n',
    '.git/worktrees/api/cr-worker/branch': `${OWN}\n`,
  });
  git('stash');
  for (const folder of [user.project, other]) writeFiles(folder, { 'docs/a.txt': 'not committed' });
});
afterEach(() => vi.unstubAllEnvs());

const verdict = (command, settings, more) =>
  judgeEvent(JSON.stringify({ tool_name: 'Bash', tool_input: { command }, cwd: worktree, ...more }), settings).then(
    () => 'allowed',
    (error) => error.message,
  );

const DENIED = {
  'a checkout that is not yours': [
    'git -C ../../project reset --hard',
    'cd ../other/docs && git clean -fd',
    'git -C link nuke',
    'git -C ../other commit -am x',
    'git -C ../other push origin HEAD',
    'git --work-tree=../../project checkout -- .',
    'GIT_WORK_TREE=../other git restore .',
    'GIT_DIR=~/project/.git git reset --hard',
    'GIT_INDEX_FILE=~/project/.git/index git read-tree --empty',
    'git -C ~/origin.git branch -f main HEAD~',
    'git -C ~/clone reset --hard',
    'cd ../../project && envhop pull',
    'cd ../other; envhop undo',
    'cd ../../project && envhop run ssh:box -- true',
    'envhop cp docs ../other/new',
    'envhop cp docs ssh:box:project-workers/web',
  ],
  'cannot tell which checkout': [
    'git -C "$MAIN" reset --hard',
    'for each in ../*; do git -C $each clean -fd; done',
    'cd "$(git rev-parse --git-common-dir)/.." && git checkout .',
    'ssh box git -C project-workers/web reset --hard',
    'envhop exec local --cwd ~/project -- git reset --hard',
    'envhop run local -- git -C ~/project reset --hard',
  ],
  'the stash': [
    'git stash',
    'git stash -u',
    'git stash pop',
    'git stash drop stash@{1}',
    'git stash clear',
    'git stash branch x',
  ],
  'the worktrees': [
    'git worktree remove --force ../other',
    'git worktree move ../other ../x',
    'git worktree prune',
    'git worktree add -f ../x main',
    'git worktree add -B main ../x',
  ],
  'which you share': [
    'git config user.email me@example.com',
    'git config set core.hooksPath hooks',
    'git config --unset user.name',
    'git config -f ../../project/.git/config core.bare true',
    'git remote set-url origin elsewhere',
    'git reflog expire --expire=now --all',
    'git reflog delete refs/stash@{0}',
    'git gc --prune=now',
    'git prune',
    'git replace HEAD main',
    'git filter-branch -- --all',
  ],
  "the user's own git settings": ['git config --global user.name Me'],
  'which is not your branch': [
    'git branch -f docs/mine HEAD',
    'git branch -C main',
    'git checkout -B docs/mine',
    'git checkout docs/mine',
    'git switch --ignore-other-worktrees claude/app-2-x',
    'git switch claude/app-3-x',
    'git switch -c claude/app-3-x origin/claude/app-3-x',
    'git symbolic-ref HEAD refs/heads/main',
    'git update-ref refs/heads/main HEAD',
    'git update-ref -d refs/stash',
    'git update-ref refs/remotes/origin/main HEAD',
    'git update-ref --stdin',
    'git fetch origin +main:docs/mine',
    'git fetch . HEAD:refs/remotes/origin/main',
    'git fetch --prune origin "refs/heads/*:refs/heads/*"',
    'git fetch --prune --prune-tags',
    'git rebase HEAD docs/mine',
    'git rebase --update-refs main',
  ],
  'rename a branch': ['git branch -m docs/mine x', 'git branch -M claude/app-1-y'],
  'create (master|origin/main)': ['git branch master', 'git checkout -b origin/main'],
  'is for the coordinator': [
    ...'run say brief new rm stop shell attach start sync init turn'
      .split(' ')
      .map((verb) => `envhop worker ${verb} other`),
    'envhop worker say other "try --help"',
    'npx -y envhop@latest worker rm other --force',
    'node node_modules/envhop/dist/envhop.cjs worker stop other',
    'envhop worker $VERB other',
    'envhop rm docker:lease',
    'envhop jobs end 1',
    'envhop clean ssh:box',
    'envhop sandbox rm box',
    'envhop switch local',
  ],
  "another's": ['envhop push local:../other', 'envhop pull ssh:box:project-workers/web', 'gh pr checkout 1'],
  merges: ['envhop land other', 'envhop land --all --check --send-back', 'envhop land --all --verify --check'],
  unguarded: ['envhop land api --check --verify "git stash clear"'],
};

test.for(Object.entries(DENIED).flatMap(([reason, commands]) => commands.map((command) => [command, reason])))(
  'a worker is denied %j: %s',
  async ([command, reason]) => {
    expect(await verdict(command, SETTINGS)).toMatch(new RegExp(`^guard: denied: .*${reason}.*\\. Instead: .+`));
  },
);

test("a worker's everyday git is allowed, and leaves the others' files, refs, stash and settings as they were", async () => {
  const { git, gitIn } = repository;
  const state = () => [
    git('for-each-ref', 'refs/heads/main', 'refs/heads/docs', 'refs/heads/claude/app-2-x', 'refs/stash'),
    readFileSync(join(user.project, '.git/config'), 'utf8'),
    ...[user.project, other].map((folder) => gitIn(folder)('diff', 'HEAD')),
  ];
  const before = state();
  for (const command of [
    'cd docs && echo b >b.txt && git add b.txt && git commit -qm B && git commit --amend -qm C',
    'git fetch -q --prune && git fetch origin main:refs/remotes/origin/main && git merge origin/main && git rebase origin/main',
    'git reset --hard && git checkout docs && git checkout main -- docs && git clean -fd docs && git nuke',
    `git switch --detach main && git checkout ${OWN} && git branch -f backup && git gc --auto`,
    'git -C ../../project status && git -C ../other diff && git -C link log -1 && git -C ../other branch -a',
    'git stash list && git stash show && git worktree list && git remote -v && git reflog -1 && git config user.name',
    'git config -f .gitmodules a.b c && git config --get-regexp user T && git -c user.name=Me commit --allow-empty -m D',
    'git -C ~/scratch config a.b c && git -C ~/scratch checkout -b main && ./test.sh',
    'git worktree add --detach ../../base main && git clone . ../../second && git -C ../../second checkout -b x',
    'git submodule foreach git reset --hard; git push origin HEAD',
  ]) {
    expect(await verdict(command, SETTINGS), command).toBe('allowed');
    execFileSync('sh', ['-c', command], { cwd: worktree, env: user.env, stdio: 'pipe' });
  }
  expect(state()).toEqual(before);
});

test.for([
  'envhop worker status; envhop worker diff other; envhop worker rm --help; envhop handoff validate x; envhop jobs',
  'envhop run ssh:box --image x -- make test; envhop push ssh:box; envhop pull; envhop cp ../other/docs .',
  'git stash push -m wip && git stash apply; git config --global --add safe.directory /x; cd envhop; mv envhop x',
])('a worker may run %j', async (command) => expect(await verdict(command, SETTINGS)).toBe('allowed'));

test('a worker that was started by hand is known by its profile, and any other agent keeps its stash', async () => {
  const inProject = { cwd: user.project };
  expect(await verdict('git stash clear')).toContain('the stash');
  expect(await verdict('git reset --hard; git stash pop; envhop worker rm other', undefined, inProject)).toBe(
    'allowed',
  );
  const asHook = { ...inProject, hook_event_name: 'PreToolUse' };
  expect(await verdict('git push origin main', undefined, asHook)).toContain(
    '`envhop worker init` makes the hook spare',
  );
  vi.stubEnv('CR_PROFILE', 'api');
  expect(await verdict('git reset --hard', undefined, inProject)).toContain(`change only ${worktree}`);
  vi.stubEnv('CR_PROFILE', 'unassigned');
  expect(await verdict('git checkout main', undefined, { cwd: other })).toContain('not your branch');
  expect(await verdict('git reset --hard', undefined, { cwd: other })).toBe('allowed');
});
