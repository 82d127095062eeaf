// Puts to OpenCode's permission rules what its own tools would, with paths as the target has them.
import { posix } from 'node:path';
import pLimit from 'p-limit';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import type { Caller } from '../../mcp/stand-ins/caller.ts';
import { commandsAsWritten, leadingWords, pathsAmong } from '../../policy/shell/as-written.ts';
import type { Thread } from '../../threads/thread.ts';
import { foldersOutside, projectRoot } from '../../tools/project-root.ts';
import { pathIn, type Workplace } from '../../tools/tool.ts';
import type { Peer } from '../plugin-socket.ts';
import type { Call, Plugin } from './plugin.ts';
import type { Request } from './running-calls.ts';

const CHANGE_FOLDER = ['cd', 'chdir', 'popd', 'pushd'];
/** Those whose arguments OpenCode checks against `external_directory`. */
const TAKE_PATHS = [...CHANGE_FOLDER, 'rm', 'cp', 'mv', 'mkdir', 'touch', 'chmod', 'chown', 'cat'];

export function callerFor(thread: Thread, call: Call, plugin: Peer<Plugin>): Caller {
  // OpenCode draws a question from its call's label, so the questions of a call in several targets must take turns.
  const oneAtATime = pLimit(1);
  const permit = ({ id }: Target, permission: string, patterns: string[], more?: Partial<Request>) =>
    oneAtATime(() => plugin.permit(call.id, id, { permission, patterns, always: ['*'], ...more })).catch(
      (refusal: unknown) => {
        throw new EnvhopError('refused', messageOf(refusal));
      },
    );

  /** Asks about the paths that lie outside the project. Returns each as rules name it: from the project's root. */
  async function permitFolders(place: Workplace, given: string[]): Promise<string[]> {
    const { machine, cwd } = place;
    const [directory, root] = isLocal(machine.target) ? call.project : [cwd, await projectRoot(place)];
    const paths = given.map((path) => posix.resolve(pathIn(place, path)));
    for (const folder of await foldersOutside(machine, [directory, root], paths)) {
      const [patterns, parentDir] = [[posix.join(folder, '*')], `[${machine.target.id}] ${folder}`];
      await permit(machine.target, 'external_directory', patterns, { always: patterns, metadata: { parentDir } });
    }
    return paths.map((path) => posix.relative(root, path));
  }

  return {
    thread,
    show: ({ input, ...metadata }) => plugin.show(call.id, metadata, input),
    permitTool: (target, name) => permit(target, name, ['*']),
    async permitSearch(place, path, pattern) {
      await permit(place.machine.target, call.tool, [pattern]);
      await permitFolders(place, [path]);
    },

    async permitRead(place, path) {
      const label = call.tool === 'read' ? undefined : { filePath: `[${place.machine.target.id}] ${path}` };
      await permit(place.machine.target, 'read', await permitFolders(place, [path]), { label });
    },

    async permitCommand(place, line, cwd) {
      const commands = commandsAsWritten(line);
      const words = commands.flatMap(({ words: [name = '', ...args] }) => (TAKE_PATHS.includes(name) ? args : []));
      await permitFolders(place, [cwd, ...pathsAmong(words, cwd)]);
      const texts = commands.filter(({ words: [name = ''] }) => !CHANGE_FOLDER.includes(name)).map(({ text }) => text);
      const always = texts.map((text) => `${leadingWords(text)} *`);
      const label = line === call.args.command ? undefined : { command: `[${place.machine.target.id}] ${line}` };
      await permit(place.machine.target, 'bash', texts, { always, label });
    },

    async permitChange(place, paths, diffs) {
      const [patterns, label] = [await permitFolders(place, paths), `[${place.machine.target.id}] `];
      const files = (await diffs?.())?.map((one) => ({ ...one, filePath: one.path, relativePath: label + one.path }));
      const metadata = { filepath: label + paths.join(', '), diff: files?.map(({ patch }) => patch).join('\n'), files };
      await permit(place.machine.target, 'edit', patterns, { metadata });
      await plugin.show(call.id, { ...metadata, diagnostics: {} });
    },
  };
}
