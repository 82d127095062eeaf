// Puts to OpenCode's permission rules what its own tools would, with paths as the target has them.
import { posix } from 'node:path';
import { isLocal } from '../../hops/target.ts';
import { commandsAsWritten } from '../../policy/shell/as-written.ts';
import type { Thread } from '../../threads/thread.ts';
import { projectRoot } from '../../tools/project-root.ts';
import { pathIn, type Workplace } from '../../tools/tool.ts';
import type { Peer } from '../plugin-socket.ts';
import type { Call, Fields, Plugin } from './protocol.ts';

const CHANGE_FOLDER = ['cd', 'chdir', 'popd', 'pushd'];
/** Those whose arguments OpenCode checks against `external_directory`. */
const TAKE_PATHS = [...CHANGE_FOLDER, 'rm', 'cp', 'mv', 'mkdir', 'touch', 'chmod', 'chown', 'cat'];

/** One call's thread, and its way back to OpenCode. */
export class Caller {
  /** What OpenCode's screen gets with the result, such as a diff. */
  metadata: Fields = {};

  constructor(
    readonly thread: Thread,
    readonly call: Call,
    readonly plugin: Peer<Plugin>,
  ) {}

  permit(target: string, permission: string, patterns: string[], always = ['*'], metadata?: Fields): Promise<void> {
    return this.plugin.permit(this.call.id, { target, permission, patterns, always, metadata });
  }

  permitCommand(target: string, script: string): Promise<void> {
    const commands = commandsAsWritten(script).filter(({ words: [name = ''] }) => !CHANGE_FOLDER.includes(name));
    const always = commands.map(({ text }) => `${/^[^\s*]+( [a-z][\w:-]*(?!\S)){0,2}/.exec(text)?.[0]} *`);
    return this.permit(
      target,
      'bash',
      commands.map(({ text }) => text),
      always,
      { command: script },
    );
  }

  /** The folders that a command line names, as far as OpenCode looks. */
  permitFoldersOf(script: string, place: Workplace, cwd: string): Promise<unknown> {
    const paths = commandsAsWritten(script)
      .flatMap(({ words: [name = '', ...args] }) => (TAKE_PATHS.includes(name) ? args : []))
      .filter((word) => !/^[-+]|[$`]/.test(word))
      .map((word) => word.replace(/[?*[].*/s, ''))
      .map((word) => (word.startsWith('~') ? pathIn(place, word) : posix.resolve(cwd, word)));
    return this.permitFolders(place, [cwd, ...paths]);
  }

  /** Asks about the paths that lie outside the project. Returns each as rules name it: from the project's root. */
  async permitFolders(place: Workplace, given: string[]): Promise<string[]> {
    const { target } = place.machine;
    const { directory, worktree } = isLocal(target)
      ? this.call
      : { directory: place.cwd, worktree: await projectRoot(place) };
    const paths = given.map((path) => posix.normalize(pathIn(place, path)));
    const isIn = (folder: string, path: string) => `${path}/`.startsWith(`${folder}/`);
    const outside = paths.filter((path) => !isIn(directory, path) && !isIn(worktree, path));
    const found = outside.length > 0 ? await place.machine.describe(outside) : [];
    for (const folder of new Set(
      outside.map((path, at) => (found[at]?.kind === 'folder' ? path : posix.dirname(path))),
    )) {
      const pattern = [posix.join(folder, '*')];
      await this.permit(target.id, 'external_directory', pattern, pattern, { parentDir: `[${target.id}] ${folder}` });
    }
    return paths.map((path) => posix.relative(worktree, path));
  }
}
