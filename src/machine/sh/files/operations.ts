import type { Link } from '../../../link/link.ts';
import type { FileOperations } from '../../files.ts';
import { changeFiles } from './commit.ts';
import { makeFolder, remove, resolveFolder, walk } from './folders.ts';
import PASSES_LINK from './passes-link.sh';
import { describe, inspect, readFile, readRange, readStream } from './read.ts';

export const fileOperations = (link: Link): FileOperations => ({
  resolveFolder: async (folder, base) => resolveFolder(link, base ?? (await link.open()).facts.cwd, folder),
  describe: (paths) => describe(link, paths),
  passesLink: async (path) => (await link.run(PASSES_LINK, [path])).stdout.length > 0,
  walk: (root, options) => walk(link, root, options),
  inspect: (path, mostBytes) => inspect(link, path, mostBytes),
  readFile: (path, mostBytes) => readFile(link, path, mostBytes),
  readRange: (path, offset, length) => readRange(link, path, offset, length),
  readStream: (path, offset) => readStream(link, path, offset),
  writeFile: (path, content, signal) =>
    changeFiles(link, async () => [{ entry: await inspect(link, path), content }], signal),
  changeFiles: (plan, signal) => changeFiles(link, plan, signal),
  makeFolder: (path, options) => makeFolder(link, path, options),
  remove: (path, options) => remove(link, path, options),
});
