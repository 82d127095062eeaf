import pLimit from 'p-limit';
import type { Link } from '../../../link/link.ts';
import type { FileOperations } from '../../files.ts';
import { changeFiles } from '../changes/commit.ts';
import { Recovery } from '../changes/recovery.ts';
import { makeFolder, remove, resolveFolder, walk } from './folders.ts';
import PASSES_LINK from './passes-link.sh';
import { describe, inspect, inspectEach, readFile, readRange, readStream } from './read.ts';

export function fileOperations(link: Link): FileOperations {
  const recovery = new Recovery(link);
  // Any two names may be one file, so plans on one link would only make each other stale.
  const inTurn = pLimit(1);
  const recovered = (): Link => {
    void recovery.start();
    return link;
  };
  const change: FileOperations['changeFiles'] = (plan, signal) => inTurn(changeFiles, link, recovery, plan, signal);
  return {
    resolveFolder: async (folder, base) => resolveFolder(link, base ?? (await link.open()).facts.cwd, folder),
    describe: (paths) => describe(recovered(), paths),
    passesLink: async (path) => (await link.run(PASSES_LINK, [path])).stdout.length > 0,
    walk: (root, options) => walk(recovered(), root, options),
    inspect: (path, mostBytes) => inspect(recovered(), path, mostBytes),
    inspectEach: (paths, mostBytes) => inspectEach(recovered(), paths, mostBytes),
    readFile: (path, mostBytes) => readFile(recovered(), path, mostBytes),
    readRange: (path, offset, length) => readRange(recovered(), path, offset, length),
    async *readStream(path, offset) {
      await recovery.once();
      yield* readStream(link, path, offset);
    },
    writeFile: (path, content, signal) => change(async () => [{ entry: await inspect(link, path), content }], signal),
    changeFiles: change,
    recoverChanges: () => recovery.start(),
    takeRecoveryNotes: () => recovery.takeNotes(),
    findInterruptedChanges: ({ recover }) => recovery.findLeftovers(recover),
    makeFolder: (path, options) => makeFolder(link, path, options),
    remove: (path, options) => remove(recovered(), path, options),
  };
}
