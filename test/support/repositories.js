// A local repository and the folder of its copy, for tests of a workspace's commits. git is real on both sides.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { which } from '../../lab/programs.js';
import { Commits, undoBranchMove } from '../../src/workspace/commits/commits.ts';
import { projectAt } from '../../src/workspace/project.ts';

export const GIT = which('git');

export function repositoryAt(folder) {
  const run = (args, input) =>
    execFileSync(GIT, args, { cwd: folder, input, encoding: 'utf8', stdio: 'pipe' }).replace(/\n$/, '');
  const side = {
    folder,
    run,
    git: (...args) => run(args),
    /** `null` deletes a file. */
    write(files) {
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        if (text === null) rmSync(join(folder, path));
        else writeFileSync(join(folder, path), text);
      }
    },
    /** Commits these files alone, even ignored ones, and returns the commit. */
    commit(files, message = Object.keys(files).join(' ')) {
      side.write(files);
      side.git('add', '--force', '--', ...Object.keys(files));
      side.git('commit', '--quiet', '--message', message, '--', ...Object.keys(files));
      return side.head();
    },
    head: () => side.git('rev-parse', 'HEAD'),
    status: () => side.git('status', '--short', '--branch'),
    branches: () => side.git('for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n'),
    setAuthor() {
      side.git('config', 'user.name', 'A Tester');
      side.git('config', 'user.email', 'tester@example.com');
    },
  };
  return side;
}

export function newRepository(folder, ...flags) {
  const side = repositoryAt(folder);
  side.git('init', '--quiet', '--initial-branch=main', ...flags);
  side.setAuthor();
  return side;
}

/** Drives the commits alone. A plain copy of the folder stands in for the sync of the files. */
export function newPair(shell, { files = { 'a.txt': 'one\n' }, here = newRepository(shell.newFolder()) } = {}) {
  if (files) here.commit(files);
  const there = repositoryAt(join(shell.newFolder(), 'a copy'));
  const stateFolder = shell.newFolder();
  const project = projectAt(here.folder);
  const start = (machine = shell.machine) => {
    const commits = new Commits({ project, machine, folder: there.folder, stateFolder, signal: AbortSignal.any([]) });
    commits.prefetch();
    return commits;
  };
  return {
    here,
    there,
    start,
    async push({ withFiles = true, machine } = {}) {
      const commits = start(machine);
      if (withFiles) mirror(here.folder, there.folder);
      return (await commits.push()).notes;
    },
    pull({ withFiles = true, machine, reasonToHold = () => undefined, dryRun = false } = {}) {
      if (withFiles) mirror(there.folder, here.folder);
      return start(machine).pull({ reasonToHold, dryRun });
    },
    undo: (move) => undoBranchMove(project, stateFolder, JSON.parse(JSON.stringify(move))),
  };
}

function mirror(from, to) {
  const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []).filter((name) => !OWN.includes(name));
  for (const name of namesIn(to)) rmSync(join(to, name), { recursive: true });
  for (const name of namesIn(from))
    cpSync(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true });
}

const OWN = ['.git', '.envhop-sync'];
