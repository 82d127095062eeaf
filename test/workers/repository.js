// Real git repositories for a coordinator and its workers.

import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    writeFileSync(join(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** For a test file that needs no lab. Returns a maker of users with a home and a project, which go when it ends. */
export function plainUsers() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'envhop-test-')));
  afterAll(() => rmSync(root, { recursive: true }));
  return () => {
    const home = mkdtempSync(join(root, 'user-'));
    mkdirSync(join(home, 'project'));
    return { home, project: join(home, 'project'), env: { HOME: home, PATH: process.env.PATH } };
  };
}

/** Makes the user's project a repository with one commit on main, pushed to a bare origin. */
export function newRepository({ home, project, env }, files = { 'README.md': 'A project\n' }) {
  const origin = join(home, 'origin.git');
  const gitIn =
    (cwd) =>
    (...args) =>
      execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const git = gitIn(project);
  writeFiles(home, { '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n' });
  git('init', '--bare', origin);
  git('init');
  git('remote', 'add', 'origin', origin);
  const commit = (changes, folder = project) => {
    writeFiles(folder, changes);
    gitIn(folder)('add', '--all');
    gitIn(folder)('commit', '--message', `Change ${Object.keys(changes)}`);
    return gitIn(folder)('rev-parse', 'HEAD');
  };
  commit(files);
  git('push', 'origin', 'main');
  return { origin, git, gitIn, commit, atOrigin: gitIn(origin) };
}

/** The handoff and run file of an epic whose check passed at `head`. */
export function handoffFiles(epic, branch, head, { handoff, gates } = {}) {
  const results = [{ id: 'test', outcome: 'passed' }];
  const lane = { verdict: 'passed', seconds: 1, head, gates: results };
  const id = `run-${epic}`;
  return {
    [`runs/${id}.json`]: { id, epic, head, gates: { status: 'passed', seconds: 1, head, results, ...gates } },
    [`handoff/${epic}.json`]: {
      epic,
      profile: 'api',
      session: 's',
      branch,
      status: 'ready',
      runs: [id],
      lane,
      ...handoff,
    },
  };
}
