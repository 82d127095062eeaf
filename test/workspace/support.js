import { execFileSync } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll } from 'vitest';
import { which } from '../../lab/programs.js';
import { projectAt } from '../../src/workspace/project.ts';
import { undoLastPull } from '../../src/workspace/undo.ts';
import { Workspace } from '../../src/workspace/workspace.ts';
import { describeShells } from '../support/shells.js';

const GIT = which('git');

/** A folder, whose files are given and returned as `{path: text}`. A link is `-> TEXT`, and `null` deletes. */
export function folderAt(root) {
  const at = (path) => join(root, path);
  const git = (...args) =>
    execFileSync(GIT, ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', ...args], {
      cwd: root,
      encoding: 'utf8',
      env: { PATH: '/usr/bin:/bin', HOME: root },
    });
  function write(files) {
    for (const [path, text] of Object.entries(files)) {
      const isPlain = typeof text === 'string' && !text.startsWith('-> ');
      if (!isPlain || !lstatSync(at(path), { throwIfNoEntry: false })?.isFile()) {
        rmSync(at(path), { recursive: true, force: true });
      }
      if (text === null) continue;
      mkdirSync(dirname(at(path)), { recursive: true });
      if (isPlain || Buffer.isBuffer(text)) writeFileSync(at(path), text);
      else symlinkSync(text.slice(3), at(path));
    }
  }
  function entries(folder) {
    return readdirSync(at(folder), { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.name === '.git' || entry.name === '.envhop-sync') return [];
      if (entry.isDirectory()) return entries(path);
      return [[path, entry.isSymbolicLink() ? `-> ${readlinkSync(at(path))}` : readFileSync(at(path), 'utf8')]];
    });
  }
  return { root, at, git, write, read: () => Object.fromEntries(entries('.')) };
}

/** Like `describeShells`, with `newPair(files)`: a project with these files, and a place for its copy. */
export function describePairs(body, options) {
  describeShells((shell) => {
    // This side needs git, and shares the set-up's PATH.
    beforeAll(
      () => void (!shell.bin || existsSync(join(shell.bin, 'git')) || symlinkSync(GIT, join(shell.bin, 'git'))),
    );
    function newPair(files, { isRepository = false, ...workspaceOptions } = {}) {
      const [here, there] = [folderAt(shell.newFolder()), folderAt(join(shell.newFolder(), 'copy'))];
      here.write(files);
      if (isRepository) {
        here.git('init', '-q', '-b', 'main');
        here.git('add', '.');
        here.git('commit', '-qm', 'Start');
      }
      const project = projectAt(here.root);
      const newWorkspace = () => new Workspace(project, { folder: there.root, ...workspaceOptions });
      const workspace = newWorkspace();
      const sync = (request) => workspace.sync(shell.machine, { push: true, pull: true, ...request });
      return {
        ...{ here, there, project, workspace, newWorkspace, sync },
        push: (request) => sync({ pull: false, ...request }),
        pull: (request) => sync({ push: false, ...request }),
        undo: (undoOptions = {}) => undoLastPull(project, undoOptions),
      };
    }
    async function newPushedPair(...args) {
      const pair = newPair(...args);
      await pair.push();
      return pair;
    }
    body({ shell, newPair, newPushedPair });
  }, options);
}

export const pathsOf = (list) => list.map(({ path }) => path).sort();

export const numbered = (count, name = (index) => `f${index}`) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), `${index}\n`]));
