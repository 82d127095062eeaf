import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parseRules } from '../../src/workers/formats/rules.ts';
import { judgeEvent } from '../../src/workers/guard/event.ts';
import { newRepository, plainUsers, writeFiles } from './repository.js';

const newUser = plainUsers();
const OWN = 'claude/app-1-login';
const user = newUser();
const onMain = join(user.home, 'on-main');

beforeAll(() => {
  process.env.HOME = user.home;
  const { git } = newRepository(user, {
    'src/a.txt': 'a',
    'release.sh': '#!/bin/sh\ncase $1 in\n test) git status ;;\n ship) . ./lib.sh; ship ;;\nesac\n',
    'lib.sh': 'ship() { git push --tags; }\n',
    'prompt.zsh': 'git status; print ${(j:,:)a} (\n',
    'tool.py': '#!/usr/bin/env python3\n"""\ngit push -f\n"""\n',
  });
  git('switch', '-c', OWN);
  git('worktree', 'add', onMain, 'main');
  for (const [name, text] of Object.entries({ pf: 'push -f', up: 'push origin', again: 'pf', ship: '!git tag v1' })) {
    git('config', `alias.${name}`, text);
  }
});

const verdict = (event, worker) =>
  judgeEvent(JSON.stringify({ cwd: user.project, ...event }), worker).then(
    () => 'allowed',
    (error) => error.message,
  );
const bash = (command, more) => verdict({ tool_name: 'Bash', tool_input: { command }, ...more });

test.for([
  'git push origin HEAD',
  `git push -u origin ${OWN} 2>&1 | tail -3 >/dev/null`,
  `git push origin @ HEAD:refs/heads/${OWN} -o "$NOTE" > log.txt`,
  'git push origin "$(git branch --show-current)"',
  'B=$(git rev-parse --abbrev-ref HEAD); cd "$(git rev-parse --show-toplevel)/src" && git push origin "HEAD:$B"',
  'git up HEAD',
  'git checkout -b claude/app-2-x || git checkout claude/app-2-x; git push origin claude/app-2-x',
  'git checkout src/a.txt; git checkout main -- src; git checkout .; git push origin HEAD',
  '(cd ../on-main && git checkout -b other); git push origin HEAD',
  'for i in 1 2 3; do git push origin HEAD && break; sleep 1; done',
  'git tag; git tag -l "v*"; git tag --contains HEAD; git tag -n5 v1; git tag --sort -creatordate; git branch -avv',
  'git fetch --prune --tags -f && git merge origin/main && git stash push -m wip && git branch -m claude/app-1-b',
  'git commit -m "never git push --force" && echo git push -f && grep -r "git tag v1" . # git push -f',
  'git commit -F - <<EOF\ngit push --force\nEOF',
  "git commit -m \"$(cat <<'EOF'\nDon't git push -f (ever)\nEOF\n)\"",
  'gh pr create -f --base main --body "gh pr merge -B dev"; gh pr list --base dev; gh api repos/a/b/releases',
  './release.sh test; zsh prompt.zsh; ./tool.py; ./missing.sh',
  'eval "$(ssh-agent)"; "$PYTHON" -m pytest; git $OPTIONS status; git lfs ls-files; git push --help',
  'ssh box git status; docker push img; envhop land --check',
])('allows %j', async (command) => {
  expect(await bash(command)).toBe('allowed');
});

test("a worker's agent cannot bring its worktree elsewhere, and any other can", async () => {
  const call = (name, input, worker) => verdict({ tool_name: `mcp__envhop__${name}`, tool_input: input }, worker);
  const bring = { target: 'ssh:box', bring: true };
  expect(await call('env_switch', bring, {})).toContain("a worker's files stay in its worktree");
  expect(await call('env_sync', {}, {})).toContain("a worker's files stay in its worktree");
  expect([await call('env_switch', { target: 'ssh:box' }, {}), await call('env_switch', bring)]).toEqual([
    'allowed',
    'allowed',
  ]);
});

const DENIED = {
  'the current branch is': ['git push origin main', 'git push origin HEAD HEAD:main', 'B=main; git push origin $B'],
  'integration branch': [
    'git checkout main && git push origin HEAD',
    'cd ../on-main; git push origin main',
    'git -C .. -C on-main push origin HEAD',
    'env -C ~/on-main git push origin @',
    'GIT_DIR=../on-main/.git git push origin HEAD',
    'gh pr create -Bdev',
    'gh pr edit 1 --base=dev',
    'gh api repos/a/b/pulls -f base=dev',
  ],
  'does not start with claude/': ['git switch -c topic; git push origin topic'],
  detached: ['git switch --detach && git push origin HEAD'],
  'no refspec': ['git push', 'git push -u origin 2>/dev/null'],
  'more than your branch': ['git push --all', 'git push --mir origin', 'git push origin :'],
  'forced push': [
    'git push -uf origin HEAD',
    'git push origin HEAD --force-with-lease=x',
    'git push --force-w origin HEAD',
    'git push origin +HEAD',
    'true\n/usr/bin/"g"it --no-pager push -f',
    'echo "done: $(git push -f)"',
    'cat <<EOF\n`git push -f`\nEOF',
    'G="git push"; F=(-f); $G "${F[@]}"',
    '$GIT push -f',
    'f() { git "$@"; }; f push -f',
    'setsid stdbuf -oL flock /tmp/l git push -f',
    'uv run -- git push -f',
    'poetry run bash -c "git push -f"',
    'git pf',
    'git again',
    'git -c alias.x="push -f" x',
    'git config alias.y "push -f" && git y',
    'git rebase -x "git push -f" main',
    'ssh -p 22 box "cd app && git push -f"',
    `ssh box docker exec -w /app c sh -c "'git push -f'"`,
    'envhop exec ssh:box+docker:c -- git push -f',
    'envhop run ssh:box --image node --artifact dist -- git push -f',
    'kubectl exec pod -- git push -f',
    'echo "git push -f" > x.sh && bash x.sh',
  ],
  'a tag': [
    'git tag v1',
    'git tag -am "note" v1',
    'git tag --del v1',
    'git push origin tag v1',
    'git push --follow-tags origin HEAD',
    'git update-ref refs/tags/v1 HEAD',
    'gh release create v1',
    'git ship',
    './release.sh ship',
    'cat release.sh | sh -s ship',
  ],
  'deletes a branch': [
    'git branch -D x',
    'git branch --merged | xargs git branch --del',
    `git push origin :${OWN}`,
    `git push -d origin ${OWN}`,
    'gh pr close 1 --delete-branch',
    'gh api -X DELETE repos/a/b/git/refs/heads/x',
  ],
  merges: [
    'gh -R a/b pr merge 1 --auto',
    'gh api -XPUT "repos/{owner}/{repo}/pulls/$N/merge"',
    'gh api graphql -f query="mutation { mergePullRequest(input: {}) }"',
  ],
  'cannot tell': [
    'git push origin $BRANCH',
    'echo main | xargs git push origin',
    'git $VERB origin main',
    'cd $DIR && git push origin HEAD',
    'ssh box git push origin HEAD',
    'test -f x || git checkout main; git push origin HEAD',
    'git checkout - && git push origin HEAD',
  ],
  configuration: [`git -c remote.origin.push=${OWN}:main push origin ${OWN}`],
  'tags too': ['git -c push.followTags push origin HEAD'],
  'cannot be read': ['echo "unclosed', 'sh -c "if true"'],
};

test.for(Object.entries(DENIED).flatMap(([reason, commands]) => commands.map((command) => [command, reason])))(
  'denies %j: %s',
  async ([command, reason]) => {
    expect(await bash(command)).toMatch(new RegExp(`^guard: denied: .*${reason}.*\\. Instead: .+`));
  },
);

test.for([
  ['mcp__github__merge_pull_request', {}, 'merges'],
  ['mcp__x__enable_pr_auto_merge', {}, 'merges'],
  ['mcp__github__delete_branch', {}, 'deletes a branch'],
  ['mcp__github__create_pull_request', { base: 'dev' }, 'not the integration branch'],
  ['mcp__github__create_pull_request', { base: 'main' }, 'allowed'],
  ['mcp__github__update_pull_request', { title: 'x' }, 'allowed'],
  ['mcp__github__push_files', { branch: OWN }, 'allowed'],
  ['mcp__github__delete_file', { branch: 'main' }, 'the current branch is'],
  ['mcp__github__create_or_update_file', {}, 'default branch'],
  ['mcp__envhop__exec_command', { cmd: 'git push -f' }, 'forced'],
  ['mcp__envhop__env_exec', { environment_id: 'local', cmd: 'git push -f' }, 'forced'],
  ['mcp__envhop__env_jobs', { cmd: 'git push -f' }, 'forced'],
  ['mcp__envhop__env_switch', { target: 'ssh:box', setup: 'git push -f' }, 'forced'],
  ['mcp__envhop__env_switch', { target: 'ssh:box', setup: 'cat <<E', cmd: 'git push -f\nE' }, 'forced'],
  ['mcp__envhop__env_switch', { target: 'ssh:box', cmd: 'git push origin HEAD' }, 'cannot tell'],
  ['mcp__envhop__env_switch', { target: 'ssh:box', cmd: 'make test' }, 'allowed'],
  ['mcp__envhop__env_exec', { environment_id: ['ssh:a', 'ssh:b'], cmd: 'git push -f' }, 'forced'],
  ['mcp__envhop__exec_command', { cmd: 'git push origin HEAD' }, 'cannot tell'],
  ['mcp__envhop__write_stdin', { chars: 'git push -f\r' }, 'forced'],
  ['mcp__envhop__write_stdin', { chars: 'print("a"\n' }, 'allowed'],
  ['Monitor', { command: 'git tag v1' }, 'a tag'],
  ['apply_patch', { command: "*** Begin Patch\n+it's git push -f" }, 'allowed'],
  ['Write', { content: 'git push -f' }, 'allowed'],
  ['Bash', {}, 'has no command'],
  [undefined, {}, 'has no tool_name'],
])('%s with %j: %s', async ([tool_name, tool_input, expected]) => {
  expect(await verdict({ tool_name, tool_input })).toContain(expected);
});

test("the project's rules hold, the coordinator's win, and broken ones stop only pushes and bases", async () => {
  const other = newUser();
  newRepository(other).git('switch', '-c', 'bot/app-1-x');
  const there = { cwd: other.project };
  writeFiles(other.project, { 'control-room.json': '\uFEFF{"branch_prefix":"bot/","integration_branch":"dev","x":1}' });
  expect(await bash('git push origin HEAD; gh pr create -B dev', there)).toBe('allowed');
  const push = { ...there, tool_name: 'Bash', tool_input: { command: 'git push origin HEAD' } };
  expect(await verdict(push, { rules: parseRules(undefined) })).toContain('does not start with claude/');

  writeFiles(other.project, { 'control-room.json': '{"branch_prefix":""}' });
  expect(await bash('git commit -m x; gh pr create', there)).toBe('allowed');
  expect(await bash('git push origin HEAD', there)).toContain('branch_prefix must be');
  expect(await bash('gh pr create -B main', there)).toContain('branch_prefix must be');
});
