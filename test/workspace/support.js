import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll } from 'vitest';
import { folderAt } from '../../lab/folder.js';
import { which } from '../../lab/programs.js';
import { projectAt } from '../../src/workspace/project.ts';
import { undoLastPull } from '../../src/workspace/undo.ts';
import { Workspace } from '../../src/workspace/workspace.ts';
import { describeShells } from '../support/shells.js';

export { folderAt };

const GIT = which('git');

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
